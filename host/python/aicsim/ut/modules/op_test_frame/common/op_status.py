SUCCESS = "success"
FAILED = "failed"
ERROR = "error"
