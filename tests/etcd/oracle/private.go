package oracle

import (
	"log"
	"reflect"
	"strings"
	"unsafe"

	"github.com/coreos/go-semver/semver"
	"go.etcd.io/etcd/client/pkg/v3/types"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/etcdserver/api/membership"
	"go.uber.org/zap"
)

// etcd exports neither its apply loop nor its guards. A copy of them would only test our reading
// of etcd against itself, so the oracle links to the real ones. Nothing checks these signatures:
// compare them with etcd's when a line's go.mod moves to a new release.

//go:linkname mayAddMember go.etcd.io/etcd/server/v3/etcdserver.(*EtcdServer).mayAddMember
func mayAddMember(*etcdserver.EtcdServer, membership.Member) error

//go:linkname mayRemoveMember go.etcd.io/etcd/server/v3/etcdserver.(*EtcdServer).mayRemoveMember
func mayRemoveMember(*etcdserver.EtcdServer, types.ID) error

//go:linkname mayPromoteMember go.etcd.io/etcd/server/v3/etcdserver.(*EtcdServer).mayPromoteMember
func mayPromoteMember(*etcdserver.EtcdServer, types.ID) error

//go:linkname indexHook go.etcd.io/etcd/server/v3/etcdserver.(*EtcdServer).getTxPostLockInsideApplyHook
func indexHook(*etcdserver.EtcdServer) func()

//go:linkname convertToClusterVersion go.etcd.io/etcd/server/v3/etcdserver.convertToClusterVersion
func convertToClusterVersion(string) (*semver.Version, error)

//go:linkname allowedVersionRange go.etcd.io/etcd/server/v3/etcdserver.allowedVersionRange
func allowedVersionRange(downgrading bool) (oldest, newest *semver.Version)

//go:linkname isCompatibleWithVers go.etcd.io/etcd/server/v3/etcdserver.isCompatibleWithVers
func isCompatibleWithVers(_ *zap.Logger, _ Reports, local types.ID, oldest, newest *semver.Version) bool

type fieldName struct {
	owner reflect.Type
	name  string
}

// fieldIndexes spares searching etcd's large structs at every start.
var fieldIndexes = map[fieldName][]int{}

// Field is the field at a dotted path in the struct that owner points to, exported or not.
func Field(owner any, path string) reflect.Value {
	field := reflect.ValueOf(owner).Elem()
	for name := range strings.SplitSeq(path, ".") {
		key := fieldName{field.Type(), name}
		if fieldIndexes[key] == nil {
			found, ok := field.Type().FieldByName(name)
			if !ok {
				log.Fatalf("%T has no field %s", owner, path)
			}
			fieldIndexes[key] = found.Index
		}
		field = field.FieldByIndex(fieldIndexes[key])
	}
	return reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem()
}

// Set sets fields of the struct that owner points to.
func Set(owner any, fields map[string]any) {
	for path, value := range fields {
		Field(owner, path).Set(reflect.ValueOf(value))
	}
}
