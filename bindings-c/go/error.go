package roster

import (
	"encoding/json"
	"fmt"
)

// Error says why something was refused or failed. Test it with [errors.Is] against an [ErrorCode].
type Error struct {
	Code ErrorCode `json:"code"`
	// Message is for people. Its wording may change.
	Message string `json:"message"`
	// Fields has the details that each code lists. Each is a string, []string, uint64, [MemberID]
	// or []MemberID, but for the [ClusterID]s of [ErrClusterIDMismatch].
	Fields map[string]any `json:"fields"`

	cause error
}

func (e *Error) Error() string { return e.Message }

// Is reports whether target is this error's code.
func (e *Error) Is(target error) bool { return target == error(e.Code) }

// Unwrap gives the error of a [Storage] or [Files], for [ErrStorage].
func (e *Error) Unwrap() error { return e.cause }

// ErrorCode is an [Error] without its details.
type ErrorCode uint32

type errorRow struct {
	name, description, etcdText string
	retryable                   bool
	fieldKinds                  map[string]string
}

// Error says what the code means.
func (c ErrorCode) Error() string {
	if row, ok := errorTable[c]; ok {
		return row.description
	}
	return fmt.Sprintf("error %d", uint32(c))
}

// Name is the code's name in every language, such as "IdRemoved".
func (c ErrorCode) Name() string { return errorTable[c].name }

// IsRetryable reports whether the same request may succeed later.
func (c ErrorCode) IsRetryable() bool { return errorTable[c].retryable }

// EtcdText is what etcd tells its client, or logs as it exits, in the same case. It may be empty.
func (c ErrorCode) EtcdText() string { return errorTable[c].etcdText }

// MarshalText gives the name.
func (c ErrorCode) MarshalText() ([]byte, error) { return []byte(c.Name()), nil }

// UnmarshalText reads a name.
func (c *ErrorCode) UnmarshalText(name []byte) error {
	for code, row := range errorTable {
		if row.name == string(name) {
			*c = code
			return nil
		}
	}
	return fmt.Errorf("roster: unknown error code %q", name)
}

func (c ErrorCode) bare() error { return &Error{Code: c, Message: c.Error(), Fields: map[string]any{}} }

func invalid(format string, args ...any) error {
	reason := fmt.Sprintf(format, args...)
	return &Error{Code: ErrInvalidArgument, Message: "invalid argument: " + reason, Fields: map[string]any{"reason": reason}}
}

func (c ErrorCode) id(id MemberID) any {
	if c == ErrClusterIDMismatch {
		return ClusterID(id)
	}
	return id
}

func getError(f *frame, at address) error {
	code, message := get32[ErrorCode](f, at+toErrorCode), getText[string](f, at+toErrorMessage)
	e := &Error{Code: code, Message: message, Fields: map[string]any{}}
	for _, at := range getList(f, at+toErrorFields, sizeofField, func(_ *frame, at address) address { return at }) {
		switch name := getText[string](f, at+toFieldName); get32[uint32](f, at+toFieldKind) {
		case rosterFieldID:
			e.Fields[name] = code.id(get64[MemberID](f, at+toFieldNumber))
		case rosterFieldIDs:
			e.Fields[name] = getMemberIDList(f, at+toFieldIDs)
		case rosterFieldNumber:
			e.Fields[name] = get64[uint64](f, at+toFieldNumber)
		case rosterFieldText:
			e.Fields[name] = getText[string](f, at+toFieldText)
		case rosterFieldTexts:
			e.Fields[name] = getStringList(f, at+toFieldTexts)
		}
	}
	return e
}

// unmarshalError gives the fields the same types as getError does.
func unmarshalError(data []byte) (error, error) {
	var raw struct {
		Code    ErrorCode
		Message string
		Fields  map[string]json.RawMessage
	}
	if err := json.Unmarshal(data, &raw); err != nil {
		return nil, err
	}
	e := &Error{Code: raw.Code, Message: raw.Message, Fields: map[string]any{}}
	for name, kind := range errorTable[e.Code].fieldKinds {
		value, err := fieldDecoders[kind](raw.Fields[name])
		if err != nil {
			return nil, err
		}
		if id, ok := value.(MemberID); ok {
			value = e.Code.id(id)
		}
		e.Fields[name] = value
	}
	return e, nil
}

var fieldDecoders = map[string]decoder[any]{
	"id":     fieldValue[MemberID],
	"ids":    fieldValue[[]MemberID],
	"number": fieldValue[uint64],
	"text":   fieldValue[string],
	"texts":  fieldValue[[]string],
}

func fieldValue[T any](data []byte) (any, error) {
	var value T
	err := json.Unmarshal(data, &value)
	return value, err
}
