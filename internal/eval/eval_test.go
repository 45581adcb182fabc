package eval_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/internal/catalog"
	"github.com/plangate/plangate/internal/eval"
	"github.com/plangate/plangate/internal/model"
	"github.com/plangate/plangate/internal/source"
	"github.com/plangate/plangate/internal/tree"
	"github.com/plangate/plangate/runtask/fakehcp"
)

// surroundings is what the expressions under test can refer to.
const surroundings = `
variable "unset" {}
resource "t" "a" {
  name  = "first"
  blank = null
  block {}
}
resource "t" "b" {}
resource "t" "none" { count = 0 }
resource "t" "two" {
  count = 2
  name  = "n${count.index}"
}
resource "t" "keyed" {
  for_each = { x = t.a, y = t.b }
  name     = each.key
  host     = each.value.host
}
resource "t" "many" { for_each = toset([for i in range(100) : tostring(i)]) }
resource "t" "open" { for_each = var.unset }
resource "t" "null" { for_each = null }
resource "t" "scalar" { for_each = 1 }
ephemeral "t" "e" {}
module "m" {
  source = "./m"
  in     = t.a.host
}
module "each" {
  source   = "./m"
  for_each = { x = t.a.host, y = "plain" }
  in       = each.value
}
module "off" {
  source = "./m"
  count  = 0
  in     = t.a.host
}
module "remote" { source = "acme/remote/aws" }
locals {
  word  = "kubectl ${var.unset}"
  cycle = local.cycle.next
}
`

// parse returns the expression, as a local of a root module with the surroundings.
func parse(ctx context.Context, t *testing.T, expression string) (*eval.Evaluator, model.Expr) {
	t.Helper()
	archive, _ := fakehcp.Pack(fstest.MapFS{
		"main.tf":   {Data: []byte(surroundings + "locals {\nit = " + expression + "\n}")},
		"m/main.tf": {Data: []byte("variable \"in\" {}\noutput \"out\" { value = var.in }\noutput \"dir\" { value = path.module }")},
		"note.txt":  {Data: []byte("text")},
	})
	tree, err := tree.OpenArchive(func() (io.Reader, error) { return bytes.NewReader(archive), nil }, ".")
	if err != nil {
		t.Fatal(err)
	}
	reading, err := source.NewReader(tree, catalog.Builtin()).Read(t.Context(), ".", source.Options{})
	if err != nil {
		t.Fatal(expression, err)
	}
	return eval.New(ctx, reading.Root, false), reading.Module.Locals["it"]
}

func show(value cty.Value) string {
	if !value.IsWhollyKnown() {
		return "?"
	}
	encoded, _ := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	return string(encoded)
}

// cases reads lines of the form EXPRESSION ==> WANTED.
func cases(table string) (all [][2]string) {
	for line := range strings.Lines(strings.TrimSpace(table)) {
		expression, want, _ := strings.Cut(line, "==>")
		all = append(all, [2]string{strings.TrimSpace(expression), strings.TrimSpace(want)})
	}
	return all
}

func TestValuesAreTerraformsOrUnknown(t *testing.T) {
	for _, c := range cases(`
		[length("héé"), length([1]), length({})]                     ==> [3,1,0]
		[try(length(null), 1), try(length(true), 2)]                 ==> [1,2]
		try(length(), 1)                                             ==> 1
		[coalesce(null, "", "a", var.unset), try(coalesce(""), 1)]   ==> ["a",1]
		[lookup({ a = 1 }, "a", 2), lookup(tomap({ a = 1 }), "b", 2)] ==> [1,2]
		[lookup(tomap({ a = 1 }), "a"), try(lookup({}, "a"), 2)]     ==> [1,2]
		[one([]), one([1]), try(one([1, 2]), 3), try(one({}), 4)]    ==> [null,1,3,4]
		[anytrue([var.unset, true]), alltrue([var.unset, false])]    ==> [true,false]
		[toset(["b", "a", "b"]), tolist([1, "a"]), tomap({ a = 1, b = 2 })] ==> [["a","b"],["1","a"],{"a":1,"b":2}]
		[anytrue([]), alltrue(["true"])]                             ==> [false,true]
		[startswith("ab", "a"), endswith("ab", "a")]                 ==> [true,false]
		[base64encode("a"), base64decode("YQ==")]                    ==> ["YQ==","a"]
		[join("-", ["a", 1]), try(join("-", [null]), 1)]             ==> ["a-1",1]
		[replace("a.b", ".", "-"), replace("a.b", "/./", "-")]       ==> ["a-b","---"]
		[format("%03d", 7), yamldecode("a: 1").a, file("note.txt")]  ==> ["007",1,"text"]
		[t.a.name, t.two[1].name, t.keyed["y"].name, length(t.none)] ==> ["first","n1","y",0]
		[module.each["y"].out, module.m.dir, length(module.off)]     ==> ["plain","m",0]

		[contains(["a"], "a"), contains([1], "1"), contains([var.unset, "a"], "a"), index(["a", "b"], "b")] ==> [true,false,true,1]
		[distinct(["b", "a", "b"]), distinct([1, "1"]), element(["a", "b"], -1)] ==> [["b","a"],["1"],"b"]
		[sum([1, "2"]), transpose({ a = ["x"], b = ["x"] }), matchkeys(["p", "q"], ["a", "b"], ["b"])] ==> [3,{"x":["a","b"]},["q"]]
		[basename("a/b.c"), dirname("a/b.c"), urlencode("a b"), core::upper("a"), indent(1, "a\nb")] ==> ["b.c","a","a+b","A","a\n b"]
		[substr(md5("a"), 0, 6), filesha1("note.txt") == sha1("text"), filebase64("note.txt")] ==> ["0cc175",true,"dGV4dA=="]
		[cidrhost("10.0.0.9/24", 5), cidrhost("10.0.0.0/24", -1), cidrnetmask("10.0.0.0/12")] ==> ["10.0.0.5","10.0.0.255","255.240.0.0"]
		[cidrsubnet("10.0.0.0/16", 8, 3), try(cidrsubnet("10.0.0.0/16", 1, 2), 0), cidrhost("fd00::/64", 17)] ==> ["10.0.3.0/24",0,"fd00::11"]
		cidrsubnets("10.1.0.0/16", 4, 8, 4)                          ==> ["10.1.0.0/20","10.1.16.0/24","10.1.32.0/20"]
		base64gzip("a")                                              ==> "H4sIAAAAAAAA/0oEAAAA//8BAAD//0O+t+gBAAAA"
		templatestring("$${a}-$${b}", { a = 1, b = "c" })            ==> "1-c"
		[module.each["y"], keys(module.each), try(module.m.absent, 1)]       ==> [{"dir":"m","out":"plain"},["x","y"],1]
		[length(t.two), keys(t.keyed), resource.t.a.name]            ==> [2,["x","y"],"first"]

		convert({ a = 1 }, object({ a = string, b = optional(string, "x") })) ==> {"a":"1","b":"x"}
		[fileexists("note.txt"), coalesce(1, "a"), lookup(tomap({ a = "x" }), "b", 1), pow(2, 3)] ==> [true,"1","1",8]

		fileexists("absent.txt")              ==> ?
		try(cidrhost("010.0.0.0/8", 1), 0)    ==> ?
		basename(path.cwd)                    ==> ?
		contains([var.unset], "a")            ==> ?
		try(t.absent.name, 1)                 ==> ?
		try(length(var.unset), 1)             ==> ?
		try(coalesce(var.unset, "a"), 1)      ==> ?
		lookup({ a = 1 }, var.unset, 2)       ==> ?
		try(one(var.unset), 1)                ==> ?
		anytrue([var.unset, false])           ==> ?
		startswith(var.unset, "")             ==> ?
		startswith("a", var.unset)            ==> ?
		try(join("-", [var.unset]), 1)        ==> ?
		try(yamldecode(var.unset), 1)         ==> ?
		try(timestamp(), 1)                   ==> ?
		try(file("absent.txt"), 1)            ==> ?
		format("%999999999s", "a")            ==> ?
		yamldecode("a: &a 1\nb: [` + strings.Repeat("*a,", 17) + `]") ==> ?
		[1, {}.absent][0]                     ==> ?
		t.a.blank                             ==> ?
		t.a.block                             ==> ?
		t.two[var.unset].name                 ==> ?
		[var, data.t, module.absent.out]      ==> ?
		[module.m, module.m.absent]           ==> ?
		local.cycle                           ==> ?`) {
		if c[0] == "" {
			continue
		}
		e, expr := parse(t.Context(), t, c[0])
		if got := show(e.Root().Env().Value(expr)); got != c[1] || e.Err() != nil {
			t.Errorf("%s is %s, want %s; %v", c[0], got, c[1], e.Err())
		}
	}
}

// An origin that lies behind an open choice ends in a question mark.
func TestOriginsLeaveOutWhatIsNotChosen(t *testing.T) {
	for _, c := range cases(`
		[t.a.host, t.b.host][1]                               ==> t.b.host
		[t.a.host, t.b.host][var.unset]                       ==> t.a.host? t.b.host?
		{ (var.unset) = t.a.host, b = t.b.host }["a"]         ==> t.a.host?
		[{ h = t.a.host, t = t.b.token }][*].h                ==> t.a.host
		[{ l = [{ h = t.a.host }], t = t.b.token }][*].l[*].h ==> t.a.host
		t.a[*].host                                           ==> t.a.host
		{ for k, v in { x = t.a, y = t.b } : k => v }.y.host  ==> t.b.host
		{ for k, v in { x = t.a, y = t.b } : "x${k}" => v }.xy.host ==> t.b.host
		{ for k, v in { x = 1 } : k => k }.x                  ==> "x"
		[for v in [t.a] : v.host if var.unset]                ==> t.a.host?
		try(t.none[0].host, {}.absent, t.a.host, t.b.host)    ==> t.a.host
		try(var.unset, t.a.host)                              ==> t.a.host? var.unset
		coalesce("", t.a.host, t.b.host)                      ==> t.a.host
		coalescelist([], [t.a.host], [t.b.host])              ==> t.a.host
		sensitive({ h = t.a.host, t = t.b.token }).h          ==> t.a.host
		nonsensitive({ h = t.a.host, t = t.b.token }).h       ==> t.a.host
		tomap({ h = t.a.host, t = t.b.token }).h              ==> t.a.host
		tolist([t.a.host, t.b.host])[1]                       ==> t.b.host
		one([{ h = t.a.host, t = t.b.token }]).h              ==> t.a.host
		element(concat([t.a], t.none), 0).host                ==> t.a.host
		values({ x = t.a })[0].host                           ==> t.a.host
		one(toset([t.a])).host                                ==> t.a.host
		lookup({ x = t.a.host }, "x", t.b.host)               ==> t.a.host
		lookup({ x = t.a.host }, "y", t.b.host)               ==> t.b.host
		lookup({ x = t.a.host }, var.unset, t.b.host)         ==> t.a.host t.b.host?
		merge({ h = t.a.host }, { h = t.b.host }).h           ==> t.b.host
		merge([{ h = t.a.host }]...).h                        ==> t.a.host
		"https://${t.a.host}"                                 ==> t.a.host
		lower(yamldecode(yamlencode([t.a.host, "HUB"]))[1])    ==> "hub"
		lower(yamldecode(yamlencode([t.a.host, "HUB"]))[0])    ==> t.a.host
		trimspace(" ${jsondecode(jsonencode([t.a.host, "hub"]))[1]}") ==> "hub"
		join("-", ["a", yamldecode(yamlencode([t.a.host, "hub"]))[1]]) ==> "a-hub"
		jsonencode(yamldecode(yamlencode([t.a.host, ["hub"]]))[1]) ==> ?
		lower(yamldecode(yamlencode([t.a.host, var.unset ? "A" : "B"]))[1]) ==> ??
		ephemeral.t.e.token                                   ==> ephemeral.t.e.token
		[t.two[1].host, t.two[2].host, t.absent.host, data.t] ==> data t.absent t.two.host
		[t.many["none"].host, t.open["x"].host]               ==> t.many.host t.open.host?
		[t.null["x"].host, t.scalar["x"].host]                ==> t.null.host? t.scalar.host?
		module.each["x"].out                                  ==> t.a.host
		module.each["y"].out                                  ==> "plain"
		module.m                                              ==> "m" t.a.host
		[module.off[0].out, module.absent.out, module.m.absent] ==> module.absent
		module.remote.host                                    ==> module.remote
		[var, local.cycle]                                    ==> ? var`) {
		e, expr := parse(t.Context(), t, c[0])
		var got []string
		for _, origin := range e.Root().Env().Origins(expr, nil) {
			name := origin.Name
			if origin.Kind == eval.Resource {
				name = fmt.Sprint(origin.Object.Address(), origin.Attribute)
			} else if name == "" {
				name = show(origin.Value)
			}
			got = append(got, strings.ReplaceAll(name, " ", "")+map[bool]string{true: "?"}[origin.Maybe])
		}
		if slices.Sort(got); strings.Join(got, " ") != c[1] || e.Err() != nil {
			t.Errorf("%s comes from %s, want %s; %v", c[0], got, c[1], e.Err())
		}
	}
}

func TestASketchKeepsTheKnownWords(t *testing.T) {
	e, expr := parse(t.Context(), t, `"${local.word} apply -f ${t.a.id}"`)
	if got := e.Root().Env().Sketch(expr); got != "kubectl _ apply -f _" {
		t.Error(got)
	}
}

func TestCostlyExpressionsStopAtTheLimit(t *testing.T) {
	doubled := func(seed, twice string) string {
		for range 60 {
			seed = "[for v in [" + seed + "] : " + twice + "][0]"
		}
		return seed
	}
	for name, expression := range map[string]string{
		"loops":          strings.Repeat("[for i in range(1000) : ", 3) + "i" + "]]]",
		"a string":       doubled(`"a"`, `"${v}${v}"`),
		"shared lists":   doubled("1", "[v, v]"),
		"a huge number":  `"a${1e999999}"`,
		"a product":      `[for v in ["` + strings.Repeat("a", 100_000) + `"] : replace(v, "a", v)]`,
		"a long literal": `[for i in range(1000) : [for j in range(10) : "` + strings.Repeat("a", 100_000) + `"]]`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e, expr := parse(t.Context(), t, expression)
			if value := e.Root().Env().Value(expr); value.IsKnown() || !errors.Is(e.Err(), eval.ErrTooCostly) {
				t.Error(e.Err())
			}
		})
	}
}

func TestACancelledEvaluationStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	e, expr := parse(ctx, t, "[for i in range(100) : range(1000)]")
	if e.Root().Env().Value(expr); !errors.Is(e.Err(), context.Canceled) {
		t.Error(e.Err())
	}
}

func TestALimitNamesTheExpressionThatHitIt(t *testing.T) {
	e, expr := parse(t.Context(), t, strings.Repeat("[for i in range(1000) : ", 3)+"i]]]")
	e.Root().Env().Value(expr)
	want := fmt.Sprintf("main.tf:%d: ", strings.Count(surroundings, "\n")+2)
	if err := e.Err(); err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want it to start with %q", err, want)
	}
}

func TestSearchingThousandsOfStringsStaysWithinTheLimit(t *testing.T) {
	names := `flatten([for i in range(40) : [for j in range(50) : "team-${i}-namespace-${j}"]])`
	e, expr := parse(t.Context(), t, fmt.Sprintf("length([for name in distinct(%[1]s) : name if contains(distinct(%[1]s), name)])", names))
	if got := show(e.Root().Env().Value(expr)); got != "2000" {
		t.Error(got, e.Err())
	}
}
