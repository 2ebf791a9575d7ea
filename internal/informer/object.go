package informer

import (
	"cmp"
	"strings"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"churn-exporter/internal/informer/digest"
	"churn-exporter/internal/informer/pack"
	"churn-exporter/internal/lib/rawjson"
)

// object is all that an informer holds of an API object. There may be hundreds of thousands.
type object struct {
	// names holds the store's key, the uid and the resourceVersion, in one allocation.
	names                    string
	nameAt, uidAt, versionAt uint32
	// written is the Watcher's age in seconds at the object's last write, or 0 if none has been seen.
	written uint32
	// size is that of the JSON that the API server sent.
	size uint32
	// digests is zero if the body is whole.
	digests digest.Sum
	origin
	// body is nil if the object was shed, or has been evicted for lack of memory.
	body atomic.Pointer[pack.Text]
	// live is set on an object from a watch event until the handler takes it.
	live     *liveEvent
	oversize bool
	// endsList marks the bookmark that closes a streaming list.
	endsList bool
}

// newObject copies the names, which would otherwise pin the whole text that they were cut from.
func newObject(namespace, name, uid, version string) *object {
	var names strings.Builder
	names.Grow(len(namespace) + len("/") + len(name) + len(uid) + len(version))
	add := func(part string) uint32 {
		names.WriteString(part)
		return uint32(names.Len())
	}
	o := &object{}
	if namespace != "" {
		add(namespace)
		o.nameAt = add("/")
	}
	o.uidAt = add(name)
	o.versionAt = add(uid)
	add(version)
	o.names = names.String()
	return o
}

func (o *object) key() string       { return o.names[:o.uidAt] }
func (o *object) namespace() string { return o.names[:max(o.nameAt, 1)-1] }
func (o *object) name() string      { return o.names[o.nameAt:o.uidAt] }
func (o *object) uid() string       { return o.names[o.uidAt:o.versionAt] }
func (o *object) version() string   { return o.names[o.versionAt:] }

// GetObjectKind implements runtime.Object.
func (*object) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject implements runtime.Object. What the copy shares is immutable.
func (o *object) DeepCopyObject() runtime.Object {
	c := &object{names: o.names, nameAt: o.nameAt, uidAt: o.uidAt, versionAt: o.versionAt, written: o.written, oversize: o.oversize, digests: o.digests}
	c.size = o.size
	c.origin = o.origin
	c.body.Store(o.body.Load())
	return c
}

// GetObjectMeta gives client-go what it asks for, several times an event. An embedded
// ObjectMeta would triple the struct, and building one each time would allocate ten times as much.
func (o *object) GetObjectMeta() metav1.Object { return &objectMeta{Object: noMeta, o: o} }

// noMeta answers for the fields that an object does not hold. An informer only reads it.
var noMeta = &metav1.ObjectMeta{}

type objectMeta struct {
	metav1.Object
	o *object
}

// GetName includes the namespace. client-go uses the two only to make the store's key, and would keep a copy.
func (m *objectMeta) GetName() string            { return m.o.key() }
func (m *objectMeta) GetResourceVersion() string { return m.o.version() }

func (m *objectMeta) GetAnnotations() map[string]string {
	if m.o.endsList {
		return map[string]string{metav1.InitialEventsAnnotationKey: "true"}
	}
	return nil
}

// identify reads an object's metadata. family is equal for objects that probably share a template.
func identify(json string) (o *object, family uint64) {
	// In built-in kinds, managedFields come last in the metadata and are most of it.
	if head, _, found := strings.Cut(json, `,"managedFields":[`); found {
		o, family = readMetadata(head)
		isComplete := o.namespace() != "" && o.name() != "" && o.uid() != "" && o.version() != ""
		if isComplete {
			return o, family
		}
	}
	return readMetadata(json)
}

// readMetadata reads the fields that are present, even if the JSON is truncated.
func readMetadata(json string) (o *object, family uint64) {
	var namespace, name, uid, version, owner, prefix, labels string
	for key, value := range rawjson.Find(json, "metadata").Members() {
		switch key {
		case "namespace":
			namespace = value.Text()
		case "name":
			name = value.Text()
		case "uid":
			uid = value.Text()
		case "resourceVersion":
			version = value.Text()
		case "ownerReferences":
			owner = string(value)
		case "generateName":
			prefix = value.Text()
		case "labels":
			labels = string(value)
		}
	}
	family = xxhash.Sum64String(cmp.Or(owner, prefix, labels, strings.TrimRight(name, "0123456789")))
	return newObject(namespace, name, uid, version), family
}
