package eval

import (
	"net/netip"
	"regexp"
	"strings"
	"sync"

	"github.com/hashicorp/go-cty-funcs/cidr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

func networkFunctions() map[string]function.Function {
	return map[string]function.Function{
		"cidrcontains": ofTexts(2, cidrContains),
		"cidrhost":     onPrefix(cidr.HostFunc),
		"cidrnetmask":  define(1, cidrNetmask),
		"cidrsubnet":   onPrefix(cidr.SubnetFunc),
		"cidrsubnets":  onPrefix(cidr.SubnetsFunc),
	}
}

// beyondLibrary matches the prefixes for which the library refuses more than Terraform
// does: those with a leading zero, and IPv6, whose numbers can be very large.
var beyondLibrary = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`:|(^|[./])0\d`) })

func onPrefix(library function.Function) function.Function {
	return define(1, func(args []cty.Value) (cty.Value, error) {
		value, err := converting(library)(args)
		prefix, _ := Text(args[0])
		if err != nil && beyondLibrary().MatchString(prefix) {
			return cty.DynamicVal, nil
		}
		return value, err
	})
}

func cidrNetmask(args []cty.Value) (cty.Value, error) {
	if prefix, _ := Text(args[0]); strings.Contains(prefix, ":") {
		return cty.NilVal, errArgument
	}
	return onPrefix(cidr.NetmaskFunc).Call(args)
}

// cidrContains takes an address or a prefix as its second argument.
func cidrContains(texts []string) (cty.Value, error) {
	outer, err := netip.ParsePrefix(texts[0])
	if err != nil {
		return cty.NilVal, err
	}
	inner, err := netip.ParsePrefix(texts[1])
	if address, notAddress := netip.ParseAddr(texts[1]); notAddress == nil {
		inner, err = address.Prefix(address.BitLen())
	}
	if err != nil || inner.Addr().Is4() != outer.Addr().Is4() {
		return cty.NilVal, errArgument
	}
	return cty.BoolVal(outer.Contains(inner.Addr()) && outer.Bits() <= inner.Bits()), nil
}
