"""What operator files import besides a language: checks, shapes, the platform, decorators."""
