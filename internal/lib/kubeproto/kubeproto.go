// Package kubeproto turns the protobuf encoding of a built-in Kubernetes object into JSON.
//
// The usual way is to link the types of k8s.io/api, which costs every process memory whether or not it
// decodes anything. This package has a table of their fields instead, which costs nothing until it is used.
package kubeproto

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Unwrap opens the envelope in which Kubernetes sends a message. It fails for a body in any other encoding.
func Unwrap(body []byte) (runtime.Unknown, error) {
	var envelope runtime.Unknown
	rest, isProtobuf := bytes.CutPrefix(body, []byte("k8s\x00"))
	if !isProtobuf {
		return envelope, errors.New("not protobuf")
	}
	err := envelope.Unmarshal(rest)
	return envelope, err
}

// ToJSON returns the object in a body. It fails for a kind, or a field with a value, that is newer than the table.
func ToJSON(body []byte) ([]byte, error) {
	envelope, err := Unwrap(body)
	if err != nil {
		return nil, err
	}
	decoded, err := decodeMessage(messageName(envelope.APIVersion, envelope.Kind), envelope.Raw)
	if err != nil {
		return nil, err
	}
	decoded["apiVersion"] = envelope.APIVersion
	decoded["kind"] = envelope.Kind
	return json.Marshal(decoded)
}

// object is a JSON object, ready to be marshalled.
type object = map[string]any

func decodeMessage(name string, data []byte) (object, error) {
	fields, known := messages()[name]
	if !known {
		return nil, fmt.Errorf("%s is not a known message", name)
	}
	values, err := splitFields(data)
	if err != nil {
		return nil, err
	}
	decoded := object{}
	for _, value := range values {
		f, known := fields[value.number]
		// An older client still sends the fields that have since been removed, empty.
		if value.isZero() && (!known || f.shape == omitEmpty) {
			continue
		}
		if !known {
			return nil, fmt.Errorf("%s has no known field %d", name, value.number)
		}
		if err := addField(decoded, f, value); err != nil {
			return nil, err
		}
	}
	return decoded, nil
}

func addField(to object, f field, value wireValue) error {
	var key string
	if f.shape == stringMap {
		entry, err := splitFields(value.bytes)
		if err != nil {
			return err
		}
		key = string(lastWithNumber(entry, 1).bytes)
		value = lastWithNumber(entry, 2)
	}
	decoded, err := decodeValue(f.typeName, value)
	if err != nil {
		return err
	}
	switch {
	case f.shape == list:
		items, _ := to[f.name].([]any)
		to[f.name] = append(items, decoded)
	case f.shape == stringMap:
		members, exists := to[f.name].(object)
		if !exists {
			members = object{}
			to[f.name] = members
		}
		members[key] = decoded
	case f.name == inlined:
		members, _ := decoded.(object)
		maps.Copy(to, members)
	default:
		to[f.name] = decoded
	}
	return nil
}

// selfDecoder is a type whose JSON is not that of its fields.
type selfDecoder interface {
	Unmarshal([]byte) error
	json.Marshaler
}

var selfDecoding = map[string]func() selfDecoder{
	"Duration":     func() selfDecoder { return new(metav1.Duration) },
	"FieldsV1":     func() selfDecoder { return new(metav1.FieldsV1) },
	"IntOrString":  func() selfDecoder { return new(intstr.IntOrString) },
	"MicroTime":    func() selfDecoder { return new(metav1.MicroTime) },
	"Quantity":     func() selfDecoder { return new(resource.Quantity) },
	"RawExtension": func() selfDecoder { return new(runtime.RawExtension) },
	"Time":         func() selfDecoder { return new(metav1.Time) },
}

func decodeValue(typeName string, value wireValue) (any, error) {
	switch typeName {
	case "string":
		return string(value.bytes), nil
	case "bytes":
		return value.bytes, nil
	case "bool":
		return value.varint != 0, nil
	case "int":
		return int64(value.varint), nil
	case "strings":
		// A map cannot hold a list, so this one is wrapped in a message.
		items, err := splitFields(value.bytes)
		texts := []string{}
		for _, item := range items {
			texts = append(texts, string(item.bytes))
		}
		return texts, err
	}
	if newDecoder := selfDecoding[typeName]; newDecoder != nil {
		decoder := newDecoder()
		return decoder, decoder.Unmarshal(value.bytes)
	}
	return decodeMessage(typeName, value.bytes)
}

// wireValue is one field as it was sent. Kubernetes uses only two wire types.
type wireValue struct {
	number protowire.Number
	varint uint64
	bytes  []byte
}

func (v wireValue) isZero() bool { return v.varint == 0 && len(v.bytes) == 0 }

func splitFields(data []byte) ([]wireValue, error) {
	var values []wireValue
	for len(data) > 0 {
		number, wireType, size := protowire.ConsumeTag(data)
		if size < 0 {
			return nil, protowire.ParseError(size)
		}
		data = data[size:]
		value := wireValue{number: number}
		switch wireType {
		case protowire.VarintType:
			value.varint, size = protowire.ConsumeVarint(data)
		case protowire.BytesType:
			value.bytes, size = protowire.ConsumeBytes(data)
		default:
			return nil, fmt.Errorf("field %d has the wire type %d", number, wireType)
		}
		if size < 0 {
			return nil, protowire.ParseError(size)
		}
		data = data[size:]
		values = append(values, value)
	}
	return values, nil
}

func lastWithNumber(values []wireValue, number protowire.Number) (last wireValue) {
	for _, value := range values {
		if value.number == number {
			last = value
		}
	}
	return last
}
