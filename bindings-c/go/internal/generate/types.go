package main

import (
	"fmt"
	"log"
	"slices"
	"strings"
)

// types turns schemas into declarations. A tagged enum becomes an interface, with a struct for each variant.
type types struct {
	defs     map[string]*schema
	declared map[string]bool
	out      strings.Builder
}

// zeroIsKnown has the optional IDs whose zero is not the same as their absence.
var zeroIsKnown = map[string]bool{"EndpointReport.Leader": true}

func newTypes(defs ordered) *types {
	handwritten := map[string]bool{"MemberId": true, "ClusterId": true, "RequestId": true, "Version": true, "Error": true}
	t := &types{defs: map[string]*schema{}, declared: handwritten}
	for _, def := range defs {
		t.defs[def.name] = def.schema
	}
	return t
}

func (t *types) printf(format string, args ...any) { fmt.Fprintf(&t.out, format, args...) }

func (t *types) declare(defs ordered) string {
	t.out.Reset()
	for _, def := range defs {
		// The steps of Kubernetes' migrate tool are for Rust and Python only.
		if t.declared[def.name] || strings.HasPrefix(def.name, "Migration") {
			continue
		}
		t.declared[def.name] = true
		switch name := goName(def.name); {
		case def.isUnion():
			t.union(name, def.schema)
		case def.Type == "object":
			t.structure(name, "", def.schema, def.Properties)
		case def.Type == "string" || def.OneOf != nil:
			t.enum(name, def.schema)
		default:
			log.Fatalf("%s has a shape that the generator does not know", def.name)
		}
	}
	return t.out.String()
}

func (t *types) enum(name string, s *schema) {
	t.printf("%stype %s string\n\n// The values of [%[2]s].\nconst (\n", comment(name+": "+s.Description), name)
	for _, group := range append([]*schema{{Enum: s.Enum}}, s.OneOf...) {
		values := group.Enum
		if group.Const != "" {
			values = []string{group.Const}
		}
		for _, value := range values {
			t.printf("%s%s%s %[2]s = %[4]q\n", comment(group.Description), name, goName(value), value)
		}
	}
	t.printf(")\n\n")
}

func (t *types) union(name string, s *schema) {
	var variants []string
	var decoders string
	for _, variant := range s.OneOf {
		kind, _ := variant.tag()
		variants = append(variants, "["+name+goName(kind)+"]")
		decoders += fmt.Sprintf("%q: variant[%s, %[2]s%s],\n", kind, name, goName(kind))
	}
	doc := fmt.Sprintf("%s: %s\n\nIt is one of:\n  - %s", name, s.Description, strings.Join(variants, "\n  - "))
	t.printf("%stype %s interface{ is%[2]s() }\n\n", comment(doc), name)
	t.printf("// Unmarshal%s reads a [%[1]s] from JSON.\nfunc Unmarshal%[1]s(data []byte) (%[1]s, error) {\n", name)
	t.printf("return unmarshalUnion(data, map[string]decoder[%s]{\n%s})\n}\n\n", name, decoders)
	for _, variant := range s.OneOf {
		kind, fields := variant.tag()
		t.structure(name+goName(kind), kind, variant, fields)
		t.printf("func (%s%s) is%[1]s() {}\n\n", name, goName(kind))
	}
}

func (t *types) structure(name, kind string, s *schema, fields ordered) {
	var declarations, filled, raws, decoded string
	for _, field := range fields {
		fieldName, goType, doc, options := goName(field.name), t.goType(field.schema), field.Description, ",omitzero"
		if slices.Contains(s.Required, field.name) {
			options = ""
			if strings.HasPrefix(goType, "[]") || strings.HasPrefix(goType, "map[") {
				filled += fmt.Sprintf("if v.%s == nil {\nv.%[1]s = %s{}\n}\n", fieldName, goType)
			}
		}
		// Go's zero value must not stand in for another default.
		isScalar := field.Type == "integer" || field.Type == "boolean"
		if value := string(field.Default); isScalar && value != "" && value != "0" && value != "false" {
			goType, doc = "*"+goType, doc+"\nNil means "+value+"."
		}
		if zeroIsKnown[name+"."+fieldName] {
			goType, doc = "*"+goType, doc+"\nNil means unknown."
		}
		declarations += fmt.Sprintf("%s%s %s `json:\"%s%s\"`\n", comment(doc), fieldName, goType, field.name, options)
		if decoder := t.decoder(field.schema); decoder != "" {
			raws += fmt.Sprintf("%s json.RawMessage `json:%q`\n", fieldName, field.name)
			decoded += fmt.Sprintf("decodeField(&err, &v.%s, raw.%[1]s, %s)\n", fieldName, decoder)
		}
	}
	t.printf("%stype %s struct {\n%s}\n\n", comment(name+": "+s.Description), name, declarations)

	if kind != "" || filled != "" {
		value := "plain(v)"
		if kind != "" {
			value = fmt.Sprintf("struct {\nKind string `json:\"kind\"`\nplain\n}{%q, plain(v)}", kind)
		}
		t.printf("// MarshalJSON implements [json.Marshaler].\nfunc (v %s) MarshalJSON() ([]byte, error) {\n", name)
		t.printf("type plain %s\n%sreturn json.Marshal(%s)\n}\n\n", name, filled, value)
	}
	if raws != "" {
		t.printf("// UnmarshalJSON implements [json.Unmarshaler].\nfunc (v *%s) UnmarshalJSON(data []byte) error {\n", name)
		t.printf("type plain %s\nraw := struct {\n*plain\n%s}{plain: (*plain)(v)}\n", name, raws)
		t.printf("err := json.Unmarshal(data, &raw)\n%sreturn err\n}\n\n", decoded)
	}
}

// goType uses a pointer for an optional value only where the zero value means something.
func (t *types) goType(s *schema) string {
	s, optional := s.unwrap()
	pointer := map[bool]string{true: "*"}[optional]
	switch {
	case s.target() == "Error":
		return "error"
	case s.Ref != "" && t.defs[s.target()].Type == "object":
		return pointer + goName(s.target())
	case s.Ref != "":
		return goName(s.target())
	case s.Type == "array" && s.Items != nil:
		return "[]" + t.goType(s.Items)
	case s.Type == "integer":
		return pointer + s.Format
	case s.Type == "number":
		return pointer + "float64"
	case s.Type == "boolean":
		return pointer + "bool"
	case s.Type == "string":
		return pointer + "string"
	}
	values, ok := s.values()
	if !ok {
		log.Fatalf("the generator does not know the shape of %+v", s)
	}
	return "map[string]" + t.goType(values)
}

// decoder names the function that decodes a type which holds interfaces, as encoding/json cannot.
func (t *types) decoder(s *schema) string {
	s, _ = s.unwrap()
	switch values, isMap := s.values(); {
	case s.target() == "Error":
		return "unmarshalError"
	case s.Ref != "" && t.defs[s.target()].isUnion():
		return "Unmarshal" + goName(s.target())
	case s.Items != nil && t.decoder(s.Items) != "":
		return "listOf(" + t.decoder(s.Items) + ")"
	case isMap && t.decoder(values) != "":
		log.Fatalf("the generator cannot decode a map of interfaces: %+v", s)
	}
	return ""
}
