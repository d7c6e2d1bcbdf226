"""Says which nodes of a model are MyAdd. Inputs go by position, and attributes by name."""

from aicsim import plugins

plugins.map_operator("onnx", "MyAdd", op="MyAdd", domain="*")
plugins.map_operator("tensorflow", "MyAdd", op="MyAdd")
