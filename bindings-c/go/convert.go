package roster

import (
	"encoding/json"
	"net/netip"
	"reflect"
)

// The conversions that convert_gen.go builds on. A putX writes an X into a call's arguments, which start as zeros, and
// a getX copies one from the library's memory.

// Text, bytes and lists are all a pointer and then a length.
const (
	sizeofPointer = sizeofStr / 2
	toLength      = sizeofPointer
)

func putBool(f *frame, at address, v bool) {
	if v {
		f.args[at] = 1
	}
}

func getBool(f *frame, at address) bool { return f.library.view(at, 1)[0] != 0 }

func put32[N ~uint32 | ~int32 | ~int](f *frame, at address, v N) {
	byteOrder.PutUint32(f.args[at:], uint32(v))
}

func get32[N ~uint32 | ~int](f *frame, at address) N {
	return N(int32(byteOrder.Uint32(f.library.view(at, 4))))
}

func put64[N ~uint64 | ~int64](f *frame, at address, v N) {
	byteOrder.PutUint64(f.args[at:], uint64(v))
}

func get64[N ~uint64 | ~int64 | ~int](f *frame, at address) N {
	return N(byteOrder.Uint64(f.library.view(at, 8)))
}

// putSize writes a size_t or a pointer.
func putSize[N address | uint | int](f *frame, at address, v N) {
	if sizeofPointer == 8 {
		byteOrder.PutUint64(f.args[at:], uint64(v))
	} else {
		byteOrder.PutUint32(f.args[at:], uint32(v))
	}
}

func getSize[N address | int](f *frame, at address) N {
	return N(sizeIn(f.library.view(at, sizeofPointer)))
}

func sizeIn(memory []byte) address {
	if sizeofPointer == 8 {
		return address(byteOrder.Uint64(memory))
	}
	return address(byteOrder.Uint32(memory))
}

func putMaybeBool(f *frame, at address, v *bool) {
	putBool(f, at+toMaybeBoolValue, valueOr(v, false))
	putBool(f, at+toMaybeBoolIsKnown, v != nil)
}

func putMaybeU64(f *frame, at address, v *uint64) {
	put64(f, at+toMaybeU64Value, valueOr(v, 0))
	putBool(f, at+toMaybeU64IsKnown, v != nil)
}

func valueOr[T any](pointer *T, otherwise T) T {
	if pointer == nil {
		return otherwise
	}
	return *pointer
}

// span lends the content of text or bytes.
func (l *library) span(at address) []byte {
	head := l.view(at, sizeofStr)
	return l.view(sizeIn(head), sizeIn(head[toLength:]))
}

func putText[S ~string | ~[]byte](f *frame, at address, v S) {
	start := f.point(at, address(len(v)))
	copy(f.args[start:], v)
	putSize(f, at+toLength, len(v))
}

// putOptionalText makes empty text absent.
func putOptionalText[S ~string](f *frame, at address, v S) {
	if v != "" {
		putText(f, at, v)
	}
}

func getText[S ~string](f *frame, at address) S { return S(f.library.span(at)) }

func putBytes(f *frame, at address, v []byte) { putText(f, at, v) }

func getBytes(f *frame, at address) []byte {
	lent := f.library.span(at)
	v := make([]byte, len(lent))
	copy(v, lent)
	return v
}

func putOptional[T any](f *frame, at, size address, put func(*frame, address, T), v *T) {
	if v != nil {
		put(f, f.point(at, size), *v)
	}
}

// follow reads what a pointer points to. NULL gives the zero value.
func follow[T any](f *frame, at address, get func(*frame, address) T) (v T) {
	if pointer := getSize[address](f, at); pointer != 0 {
		return get(f, pointer)
	}
	return v
}

func getOptional[T any](f *frame, at address, get func(*frame, address) T) *T {
	if pointer := getSize[address](f, at); pointer != 0 {
		return new(get(f, pointer))
	}
	return nil
}

// maxDepth is far past the library's limit on nested changes, which the library will report. It only ends a cycle.
const maxDepth = 16

func putList[T any](f *frame, at, size address, put func(*frame, address, T), items []T) {
	if len(items) == 0 || f.depth == maxDepth {
		return
	}
	start := f.point(at, size*address(len(items)))
	putSize(f, at+toLength, len(items))
	f.depth++
	for i, item := range items {
		put(f, start+size*address(i), item)
	}
	// Once the depth is reached it stays, so that a cycle that branches ends quickly too.
	if f.depth < maxDepth {
		f.depth--
	}
}

func getList[T any](f *frame, at, size address, get func(*frame, address) T) []T {
	start, length := getSize[address](f, at), getSize[int](f, at+toLength)
	if length == 0 {
		return nil
	}
	items := make([]T, length)
	for i := range items {
		items[i] = get(f, start+size*address(i))
	}
	return items
}

func putPairs[V any](f *frame, at address, put func(*frame, address, V), v map[string]V) {
	putSize(f, at+toLength, len(v))
	at = f.point(at, sizeofPair*address(len(v)))
	for key, value := range v {
		putText(f, at+toPairKey, key)
		put(f, at+toPairValue, value)
		at += sizeofPair
	}
}

func putLabels(f *frame, at address, v map[string]string) { putPairs(f, at, putText, v) }

func putAddresses(f *frame, at address, v map[string]netip.Addr) {
	putPairs(f, at, func(f *frame, at address, v netip.Addr) {
		text, _ := v.MarshalText()
		putOptionalText(f, at, string(text))
	}, v)
}

func getLabels(f *frame, at address) map[string]string {
	start, length := getSize[address](f, at), getSize[address](f, at+toLength)
	if length == 0 {
		return nil
	}
	labels := make(map[string]string, length)
	for at := start; at < start+length*sizeofPair; at += sizeofPair {
		labels[getText[string](f, at+toPairKey)] = getText[string](f, at+toPairValue)
	}
	return labels
}

func putJSON[T any](f *frame, at address, v T) {
	data, err := marshal(v)
	if err != nil {
		f.fail(invalid("%T: %v", v, err))
	} else if any(v) == nil {
		f.fail(invalid("the %v is nil", reflect.TypeFor[T]()))
	}
	put32(f, at+toJSONVersion, rosterJSONVersion)
	putText(f, at+toJSONText, data)
}

func getJSON[T any](f *frame, at address) (v T) {
	f.fail(json.Unmarshal(getBytes(f, at+toJSONText), &v))
	return v
}

// getJSONWith is getJSON for a type that is or holds an interface.
func getJSONWith[T any](decode decoder[T]) func(*frame, address) T {
	return func(f *frame, at address) T {
		v, err := decode(getBytes(f, at+toJSONText))
		f.fail(err)
		return v
	}
}
