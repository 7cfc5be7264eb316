//go:build !cgo || roster_wasm

package roster

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

// binaryModule is the C library, compiled to WebAssembly by `make go-module`.
//
//go:embed roster.wasm
var binaryModule []byte

// maxMemory is the most bytes that one instance may have. It is a page short of 2 GiB, so that it fits any int.
const maxMemory = 1<<31 - pageSize

const pageSize = 64 << 10

var errOutOfMemory = errors.New("out of memory")

// libraryKey finds, in the context of a callback, the instance that is calling.
type libraryKey struct{}

// compiled is the module as machine code. It is made at its first use, and not when the package is imported.
var compiled struct {
	once    sync.Once
	runtime wazero.Runtime
	module  wazero.CompiledModule
	err     error
}

func compile() {
	ctx, c := context.Background(), &compiled
	c.runtime = wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithMemoryLimitPages(maxMemory/pageSize))
	if _, c.err = imports(c.runtime).Instantiate(ctx); c.err == nil {
		c.module, c.err = c.runtime.CompileModule(ctx, binaryModule)
	}
}

// imports has the functions that bindings-c/src/guest.rs declares.
func imports(runtime wazero.Runtime) wazero.HostModuleBuilder {
	const i32, i64 = api.ValueTypeI32, api.ValueTypeI64
	host := runtime.NewHostModuleBuilder("roster")
	// The loan is each callback's first parameter, and the reply its last.
	callback := func(name string, between []api.ValueType, run func(r reply, loan address, rest []uint64) int32) {
		body := func(ctx context.Context, stack []uint64) {
			l := ctx.Value(libraryKey{}).(*library)
			l.findMemory()
			status := run(reply{l, addressOf(stack[1+len(between)])}, addressOf(stack[0]), stack[1:])
			// A module that has trapped in a call from the callback must not go on.
			if l.failure != nil {
				panic(l.failure)
			}
			stack[0] = api.EncodeI32(status)
		}
		parameters := slices.Concat([]api.ValueType{i32}, between, []api.ValueType{i32})
		host.NewFunctionBuilder().WithGoFunction(api.GoFunc(body), parameters, []api.ValueType{i32}).Export(name)
	}
	callback("load", nil, func(r reply, loan address, _ []uint64) int32 { return r.onLoad(loan) })
	callback("list", nil, func(r reply, loan address, _ []uint64) int32 { return r.onList(loan) })
	callback("write", []api.ValueType{i32}, func(r reply, loan address, rest []uint64) int32 {
		return r.onWrite(loan, addressOf(rest[0]))
	})
	callback("read_at", []api.ValueType{i32, i64, i32, i32}, func(r reply, loan address, rest []uint64) int32 {
		return r.onReadAt(loan, addressOf(rest[0]), rest[1], addressOf(rest[2]), addressOf(rest[3]))
	})
	return host.NewFunctionBuilder().WithFunc(func() { panic(errOutOfMemory) }).Export("out_of_memory")
}

func addressOf(value uint64) address { return address(api.DecodeU32(value)) }

func instantiate() (*library, error) {
	l := new(library)
	l.context = context.WithValue(context.Background(), libraryKey{}, l)
	compiled.once.Do(compile)
	err := compiled.err
	if err == nil {
		l.module, err = compiled.runtime.InstantiateModule(l.context, compiled.module, wazero.NewModuleConfig().WithName(""))
	}
	if err != nil {
		return nil, internal("the embedded WebAssembly module cannot be started: %v", err)
	}
	if l.area, err = l.callWith(fnAllocate, areaSize); err != nil {
		return nil, errors.Join(err, l.module.Close(l.context))
	}
	return l, nil
}
