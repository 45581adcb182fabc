package state

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/internal/addr"
)

// Slot is the place of one object in a state.
type Slot struct {
	Address addr.Instance
	// Deposed is the key of an object that a replacement left behind, and is empty for the current one.
	Deposed string
}

func (s Slot) String() string {
	if s.Deposed != "" {
		return s.Address.String() + " (deposed " + s.Deposed + ")"
	}
	return s.Address.String()
}

// Object is one instance of a resource or a data source.
type Object struct {
	Slot
	id identity
	// resource holds the fields that the object shares with the other instances of its resource.
	resource fields
	instance instanceJSON
}

// identity tells one real object from another at the same address. It is a
// digest, since an ID may be a secret.
type identity [sha256.Size]byte

func newObject(resource resourceJSON, instance instanceJSON) (Object, error) {
	address := addr.Instance{
		Module: resource.Module, Resource: addr.Resource{Mode: resource.Mode, Type: resource.Type, Name: resource.Name},
	}
	if resource.Rest["provider"] == nil {
		return Object{}, fmt.Errorf("%s has no provider", address)
	}
	switch instance.IndexKey.Kind() {
	case '"':
		var key string
		if err := json.Unmarshal(instance.IndexKey, &key); err != nil {
			return Object{}, fmt.Errorf("%s has a key that is not valid", address)
		}
		address.Key = addr.StringKey(key)
	case '0':
		address.Key = addr.Key("[" + string(instance.IndexKey) + "]")
	}
	return Object{
		Slot:     Slot{Address: address, Deposed: instance.Deposed},
		id:       identify(instance),
		resource: resource.Rest,
		instance: instance,
	}, nil
}

// placeholderIDs are what providers give as the ID of an object that has none, such as a generated password.
var placeholderIDs = []string{"", "none", "static", "-"}

// identify goes by the ID. A Kubernetes object's ID is only its name, which is the same in
// every cluster and after it is made again, so its UID counts too. With neither, all its attributes do.
func identify(instance instanceJSON) identity {
	attributes := instance.Rest["attributes"]
	if attributes == nil {
		attributes = instance.Rest["attributes_flat"]
	}
	var named struct {
		ID       jsontext.Value `json:"id"`
		UID      jsontext.Value `json:"uid"`
		Metadata jsontext.Value `json:"metadata"`
	}
	_ = json.Unmarshal(attributes, &named)
	var metadata []struct {
		UID jsontext.Value `json:"uid"`
	}
	_ = json.Unmarshal(named.Metadata, &metadata)

	id := scalar(named.ID)
	uid := scalar(named.UID)
	if len(metadata) > 0 {
		uid += scalar(metadata[0].UID)
	}
	if uid != "" || !slices.Contains(placeholderIDs, id) {
		return sha256.Sum256([]byte(strconv.Quote(id) + uid))
	}
	canonical := attributes.Clone()
	_ = canonical.Canonicalize()
	return sha256.Sum256(canonical)
}

// scalar returns a string's or a number's text, and nothing for any other value.
func scalar(value jsontext.Value) string {
	if value.Kind() == '0' {
		return string(value)
	}
	var text string
	_ = json.Unmarshal(value, &text)
	return text
}

// at returns the object under another address.
func (o Object) at(address addr.Instance) Object {
	if address.Key != o.Address.Key {
		o.instance.IndexKey = indexKey(address.Key)
	}
	o.Address = address
	return o
}

// indexKey returns an instance's key as the state spells it.
func indexKey(key addr.Key) jsontext.Value {
	if key == "" {
		return nil
	}
	expr, _ := hclsyntax.ParseExpression([]byte(key[1:len(key)-1]), "", hcl.InitialPos)
	value, _ := expr.Value(nil)
	encoded, _ := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	return encoded
}

// Managed returns the objects that are not data sources.
func Managed(objects []Object) []Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o Object) bool { return o.Address.Mode != addr.Managed })
}

// Names returns the objects' addresses.
func Names(objects []Object) (names []string) {
	for _, object := range objects {
		names = append(names, object.String())
	}
	return names
}

func identities(objects []Object) map[Slot]identity {
	all := map[Slot]identity{}
	for _, object := range objects {
		all[object.Slot] = object.id
	}
	return all
}
