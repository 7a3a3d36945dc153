<?php

declare(strict_types=1);

/**
 * A storh Schema as a JSON Schema for "schema" in .collection.json. Both then accept the same records.
 */
function storhfs_schema(\Storh\Schema $schema): string
{
    $types = ['string' => 'string', 'int' => 'integer', 'float' => 'number', 'bool' => 'boolean'];
    // PHP reads a larger integer as a float.
    $limits = ['integer' => ['minimum' => PHP_INT_MIN, 'maximum' => PHP_INT_MAX]];
    $properties = new \stdClass();
    $required = [];
    foreach ($schema->fields() as $field) {
        // storh lets every field be null, and a mixed one be anything.
        $type = $types[$field->type()] ?? null;
        $properties->{$field->name()} = $type === null ? true : ['type' => [$type, 'null']] + ($limits[$type] ?? []);
        if ($field->required()) {
            $required[] = $field->name();
        }
    }
    // Without required fields, storh also takes a list as a record's data.
    $rules = $required === [] ? [] : ['type' => 'object', 'required' => $required];

    return json_encode(
        $rules + ['properties' => $properties],
        JSON_PRETTY_PRINT | JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE | JSON_THROW_ON_ERROR
    );
}
