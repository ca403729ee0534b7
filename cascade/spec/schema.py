"""A JSON Schema of the system file, for an editor's completion and checks."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from cascade.spec.loading import SystemFile

__all__ = ["json_schema"]

# An editor's YAML parser gives each scalar a type, whereas the loader goes by the key.
_QUOTED_NUMBER = {"pattern": r"^\s*[-+]?[\d._]+([eE][-+]?\d+)?\s*$"}
_SWITCH = {
    "type": ["boolean", "integer", "string"],
    "minimum": 0,
    "maximum": 1,
    "pattern": "^([01tTfFyYnN]|[oO]([nN]|[fF]{2})|[yY][eE][sS]|[nN][oO]|"
    "[tT][rR][uU][eE]|[fF][aA][lL][sS][eE])$",
}


class _AsTyped(GenerateJsonSchema):
    def float_schema(self, schema: Any) -> JsonSchemaValue:
        return super().float_schema(schema) | _QUOTED_NUMBER | {"type": ["number", "string"]}

    def int_schema(self, schema: Any) -> JsonSchemaValue:
        return super().int_schema(schema) | _QUOTED_NUMBER | {"type": ["integer", "string"]}

    def bool_schema(self, schema: Any) -> JsonSchemaValue:
        return dict(_SWITCH)

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        made = super().default_schema(schema)
        if not isinstance(made.get("default"), int | float | str):
            made.pop("default", None)
        return made


def json_schema() -> dict[str, Any]:
    """It accepts whatever the loader does. Only the loader knows the rules between keys."""
    schema = SystemFile.model_json_schema(schema_generator=_AsTyped)
    for key in schema["properties"].keys() - schema["required"]:
        schema["properties"][key] = {"anyOf": [schema["properties"][key], {"type": "null"}]}
    return {"$schema": _AsTyped.schema_dialect} | schema
