package roster

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// A decoder reads a type that encoding/json cannot, because it is or holds an interface.
type decoder[T any] = func(data []byte) (T, error)

func unmarshalUnion[T any](data []byte, variants map[string]decoder[T]) (none T, err error) {
	var tag struct{ Kind string }
	if err := json.Unmarshal(data, &tag); err != nil {
		return none, err
	}
	if decode, ok := variants[tag.Kind]; ok {
		return decode(data)
	}
	return none, fmt.Errorf("roster: unknown kind %q", tag.Kind)
}

// variant refuses unknown keys, since a misspelt is_learner would make a voter.
func variant[Union, Variant any](data []byte) (none Union, err error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return none, err
	}
	delete(fields, "kind")
	if data, err = json.Marshal(fields); err != nil {
		return none, err
	}
	var value Variant
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	err = strict.Decode(&value)
	return any(value).(Union), err
}

func listOf[T any](decode decoder[T]) decoder[[]T] {
	return func(data []byte) ([]T, error) {
		var items []json.RawMessage
		err := json.Unmarshal(data, &items)
		list := make([]T, len(items))
		for i, item := range items {
			decodeField(&err, &list[i], item, decode)
		}
		return list, err
	}
}

// decodeField does nothing if there is an error already, or no value.
func decodeField[T any](err *error, into *T, data json.RawMessage, decode decoder[T]) {
	if *err == nil && data != nil && string(data) != "null" {
		*into, *err = decode(data)
	}
}

// marshal refuses invalid UTF-8, which encoding/json would replace. It escapes U+FFFD only then.
func marshal(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if bytes.Contains(bytes.ReplaceAll(data, []byte(`\\`), nil), []byte(`\ufffd`)) {
		return nil, errors.New("text is not UTF-8")
	}
	return data, err
}
