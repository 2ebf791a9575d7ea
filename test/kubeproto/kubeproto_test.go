// Package kubeproto checks internal/lib/kubeproto against the types of k8s.io/api, which the main module does not link.
package kubeproto

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/randfill"

	"churn-exporter/internal/lib/kubeproto"
	"churn-exporter/test/fixture"
)

const schemaFile = "../../internal/lib/kubeproto/schema.txt"

var update = flag.Bool("update", false, "write "+schemaFile+" anew")

// kinds returns the stable kinds of object. Nearly every alpha and beta version is off by default or no longer served.
func kinds() map[schema.GroupVersionKind]reflect.Type {
	all := maps.Clone(scheme.Scheme.AllKnownTypes())
	maps.DeleteFunc(all, func(kind schema.GroupVersionKind, t reflect.Type) bool {
		_, isObject := t.FieldByName("ObjectMeta")
		return !isObject || strings.Contains(kind.Version, "alpha") || strings.Contains(kind.Version, "beta")
	})
	return all
}

// table maps the name of each message to the lines for its fields.
type table map[string]string

// typeName returns what the table calls a type, and adds it if it is a message.
func (all table) typeName(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.Pointer:
		return all.typeName(t.Elem())
	case t.Kind() == reflect.Int32, t.Kind() == reflect.Int64:
		return "int"
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "bytes"
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.String:
		return "strings"
	case t.Kind() != reflect.Struct:
		return t.Kind().String()
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return t.Name()
	}
	name := path.Base(path.Dir(t.PkgPath())) + "/" + path.Base(t.PkgPath()) + "." + t.Name()
	if _, known := all[name]; !known {
		all[name] = all.fields(t)
	}
	return name
}

func (all table) fields(t reflect.Type) (lines string) {
	for f := range t.Fields() {
		tag := strings.Split(f.Tag.Get("protobuf"), ",")
		if len(tag) < 2 {
			// TypeMeta is in the envelope.
			continue
		}
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		shape := "single"
		valueType := f.Type
		switch kind := f.Type.Kind(); {
		case kind == reflect.Map:
			shape = "map"
			valueType = f.Type.Elem()
		case kind == reflect.Slice && f.Type.Elem().Kind() != reflect.Uint8:
			shape = "list"
			valueType = f.Type.Elem()
		case kind != reflect.Pointer && kind != reflect.Struct && strings.Contains(options, "omitempty"):
			shape = "omitempty"
		}
		lines += fmt.Sprintf("\t%s %s %s %s\n", tag[1], cmp.Or(name, "-"), shape, all.typeName(valueType))
	}
	return lines
}

func TestTheSchemaIsCurrent(t *testing.T) {
	all := table{}
	for _, objectType := range kinds() {
		all.typeName(objectType)
	}
	var want strings.Builder
	for _, name := range slices.Sorted(maps.Keys(all)) {
		want.WriteString(name + "\n" + all[name])
	}
	if *update {
		fixture.Must(t, os.WriteFile(schemaFile, []byte(want.String()), 0o644))
	}
	got, err := os.ReadFile(schemaFile)
	fixture.Must(t, err)
	if string(got) != want.String() {
		t.Error("k8s.io/api has changed; run make generate")
	}
}

func encode(t *testing.T, object runtime.Object) []byte {
	t.Helper()
	var body bytes.Buffer
	fixture.Must(t, protobuf.NewSerializer(scheme.Scheme, scheme.Scheme).Encode(object, &body))
	return body.Bytes()
}

// withoutNulls removes the members that are null or an empty list, which protobuf cannot tell from absent ones.
func withoutNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, member any) bool { return withoutNulls(member) == nil })
	case []any:
		if len(value) == 0 {
			return nil
		}
		for _, item := range value {
			withoutNulls(item)
		}
	}
	return value
}

func parse(t *testing.T, text []byte) any {
	t.Helper()
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	fixture.Must(t, decoder.Decode(&value))
	return withoutNulls(value)
}

func TestEveryKindGivesItsOwnJSON(t *testing.T) {
	for kind, objectType := range kinds() {
		for seed := range int64(3) {
			// The first object has every field, and the last only those that cannot be nil.
			filler := randfill.NewWithSeed(seed).NilChance(float64(seed)/2).NumElements(1, 2).Funcs(
				func(q *resource.Quantity, c randfill.Continue) {
					*q = *resource.NewMilliQuantity(c.Int63n(5000), resource.DecimalSI)
				},
				// Protobuf has no place for the kind of a nested object.
				func(*metav1.TypeMeta, randfill.Continue) {},
				func(raw *runtime.RawExtension, _ randfill.Continue) { raw.Raw = []byte(`{"a":1}`) },
				func(fields *metav1.FieldsV1, _ randfill.Continue) { _ = fields.UnmarshalJSON([]byte(`{"f:a":{}}`)) },
			)
			object := reflect.New(objectType).Interface().(runtime.Object)
			filler.Fill(object)
			object.GetObjectKind().SetGroupVersionKind(kind)
			want, err := json.Marshal(object)
			fixture.Must(t, err)
			got, err := kubeproto.ToJSON(encode(t, object))
			if err != nil {
				t.Fatalf("%s: %v", kind, err)
			}
			if diff := gocmp.Diff(parse(t, want), parse(t, got)); diff != "" {
				t.Errorf("%s, seed %d (-want +got):\n%.1500s", kind, seed, diff)
			}
		}
	}
}

func TestWhatTheSchemaLacks(t *testing.T) {
	configMap, err := (&corev1.ConfigMap{Data: map[string]string{"a": "b"}}).Marshal()
	fixture.Must(t, err)
	const field15 = "\x7a"
	for _, test := range []struct {
		name, kind, extra string
		wantError         bool
	}{
		{"an unknown field that is empty changes nothing", "ConfigMap", field15 + "\x00", false},
		{"one with a value must not pass for a field that was left out", "ConfigMap", field15 + "\x01x", true},
		{"a message that is cut short", "ConfigMap", field15 + "\x05x", true},
		{"an unknown kind", "Novelty", "", true},
	} {
		envelope := &runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: "v1", Kind: test.kind}, Raw: append(slices.Clone(configMap), test.extra...)}
		_, err := kubeproto.ToJSON(encode(t, envelope))
		fixture.Equal(t, test.name, test.wantError, err != nil)
	}
}
