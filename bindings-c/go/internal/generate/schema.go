package main

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
)

// schema is the part of JSON Schema that the core's types use.
type schema struct {
	Description          string
	Ref                  string `json:"$ref"`
	Type                 any
	Format               string
	Const                string
	Enum                 []string
	OneOf, AnyOf         []*schema
	Items                *schema
	Properties           ordered
	AdditionalProperties json.RawMessage
	Required             []string
	Default              json.RawMessage
}

type named struct {
	name string
	*schema
}

// ordered is an object of schemas, in the order of the file.
type ordered []named

func (o *ordered) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var entry named
		var key json.Token
		if key, err = decoder.Token(); err == nil {
			entry.name = key.(string)
			err = decoder.Decode(&entry.schema)
			*o = append(*o, entry)
		}
	}
	return err
}

// unwrap gives the schema without its null, and whether it had one.
func (s *schema) unwrap() (*schema, bool) {
	if len(s.AnyOf) == 2 && s.AnyOf[1].Type == "null" {
		return s.AnyOf[0], true
	}
	if types, ok := s.Type.([]any); ok {
		plain := *s
		plain.Type = types[0]
		return &plain, true
	}
	return s, false
}

func (s *schema) target() string { return path.Base(s.Ref) }

func (s *schema) isUnion() bool { return len(s.OneOf) > 0 && s.OneOf[0].Type == "object" }

// tag gives the kind of a union's variant, and its other fields.
func (s *schema) tag() (string, ordered) {
	at := slices.IndexFunc(s.Properties, func(field named) bool { return field.name == "kind" })
	return s.Properties[at].Const, slices.Delete(slices.Clone(s.Properties), at, at+1)
}

// values gives the schema of a map's values.
func (s *schema) values() (values *schema, ok bool) {
	err := json.Unmarshal(s.AdditionalProperties, &values)
	return values, err == nil
}
