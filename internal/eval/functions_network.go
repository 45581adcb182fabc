package eval

import (
	"math/big"
	"net"
	"net/netip"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

func networkFunctions() map[string]function.Function {
	return map[string]function.Function{
		"cidrhost":    onPrefix(2, cidrHost),
		"cidrnetmask": onPrefix(1, cidrNetmask),
		"cidrsubnet":  onPrefix(3, cidrSubnet),
		"cidrsubnets": onPrefix(1, cidrSubnets),
	}
}

// onPrefix makes a function of a network prefix and whole numbers.
func onPrefix(required int, call func(netip.Prefix, []int) (cty.Value, error)) function.Function {
	return define(required, func(args []cty.Value) (cty.Value, error) {
		texts, err := textArguments(args)
		if texts == nil {
			return cty.DynamicVal, err
		}
		prefix, err := netip.ParsePrefix(texts[0])
		if err != nil {
			return cty.NilVal, errArgument
		}
		numbers := make([]int, len(args)-1)
		for i, arg := range args[1:] {
			number, ok := StepOf(arg).Index()
			if !ok {
				return cty.DynamicVal, nil
			}
			numbers[i] = number
		}
		return call(prefix.Masked(), numbers)
	})
}

// span returns how many addresses a network has whose prefix is so much longer.
func span(prefix netip.Prefix, moreBits int) (*big.Int, error) {
	hostBits := prefix.Addr().BitLen() - prefix.Bits() - moreBits
	if moreBits < 0 || hostBits < 0 {
		return nil, errArgument
	}
	return new(big.Int).Lsh(big.NewInt(1), uint(hostBits)), nil
}

// addressAt returns the address so far into the network.
func addressAt(prefix netip.Prefix, offset *big.Int) (netip.Addr, error) {
	total, _ := span(prefix, 0)
	if offset.Sign() < 0 || offset.Cmp(total) >= 0 {
		return netip.Addr{}, errArgument
	}
	bytes := prefix.Addr().AsSlice()
	number := new(big.Int).SetBytes(bytes)
	address, _ := netip.AddrFromSlice(number.Add(number, offset).FillBytes(bytes))
	return address, nil
}

func subnetAt(prefix netip.Prefix, moreBits int, offset *big.Int) (cty.Value, error) {
	address, err := addressAt(prefix, offset)
	return cty.StringVal(netip.PrefixFrom(address, prefix.Bits()+moreBits).String()), err
}

// cidrHost counts a negative number from the network's end.
func cidrHost(prefix netip.Prefix, numbers []int) (cty.Value, error) {
	offset := big.NewInt(int64(numbers[0]))
	if offset.Sign() < 0 {
		total, _ := span(prefix, 0)
		offset.Add(offset, total)
	}
	address, err := addressAt(prefix, offset)
	return cty.StringVal(address.String()), err
}

func cidrNetmask(prefix netip.Prefix, _ []int) (cty.Value, error) {
	if !prefix.Addr().Is4() {
		return cty.NilVal, errArgument
	}
	return cty.StringVal(net.IP(net.CIDRMask(prefix.Bits(), prefix.Addr().BitLen())).String()), nil
}

func cidrSubnet(prefix netip.Prefix, numbers []int) (cty.Value, error) {
	size, err := span(prefix, numbers[0])
	if err != nil {
		return cty.NilVal, err
	}
	return subnetAt(prefix, numbers[0], size.Mul(size, big.NewInt(int64(numbers[1]))))
}

// cidrSubnets lays the subnets out one after another, each at a multiple of its own size.
func cidrSubnets(prefix netip.Prefix, lengths []int) (cty.Value, error) {
	if len(lengths) == 0 {
		return cty.ListValEmpty(cty.String), nil
	}
	subnets := make([]cty.Value, len(lengths))
	offset := new(big.Int)
	for i, moreBits := range lengths {
		size, err := span(prefix, moreBits)
		if err != nil {
			return cty.NilVal, err
		}
		padding := new(big.Int).Mod(new(big.Int).Neg(offset), size)
		subnets[i], err = subnetAt(prefix, moreBits, offset.Add(offset, padding))
		if err != nil {
			return cty.NilVal, err
		}
		offset.Add(offset, size)
	}
	return cty.ListVal(subnets), nil
}
