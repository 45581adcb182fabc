package model

import "github.com/plangate/plangate/internal/finding"

// Wrapper is what a program that runs Terraform, such as Terragrunt, adds to a root module.
// Its expressions are the evaluator's terms, which keep where each value comes from.
type Wrapper struct {
	// Inputs is an object with values for the root variables. Every tfvars file and flag wins over it.
	Inputs Expr
	// Environment holds the environment variables that it is seen to set.
	Environment Object
	// Values holds what generated code refers to in the place of an unknown value.
	Values Object
	// Unread lists what could not be read.
	Unread []Unread
	// OwnFiles are the files, as positions name them, whose code is written for this root alone.
	OwnFiles map[string]bool
}

// WrapperValues is the name under which Wrapper.Values has its members. In generated code, each unknown
// value becomes a reference such as terragrunt.value0, through which the evaluator finds its origin.
const WrapperValues = "terragrunt"

// Unread is a part of a wrapper's root that could not be read.
type Unread struct {
	Kind     UnreadKind       `json:"kind"`
	Position finding.Position `json:"position"`
	// Cause says why a module or a stack's unit was not read.
	Cause UnreadCause `json:"cause,omitempty"`
	// Source is a remote module's address, which may hold a password.
	Source string `json:"-"`
	// Name is that of the generated file or of the hook, if it is known.
	Name string `json:"name,omitempty"`
	// Provider is the local name of the provider in whose block the missing lines are.
	Provider string `json:"provider,omitempty"`
}

// UnreadKind says what could not be read.
type UnreadKind string

// The parts that can be missing.
const (
	// UnreadModule is the module itself.
	UnreadModule UnreadKind = "module"
	// UnreadUnit is the whole of a unit or stack that a stack lists.
	UnreadUnit UnreadKind = "unit"
	// UnreadStack is the stack that would make a unit of a template, and give it its includes.
	UnreadStack UnreadKind = "stack"
	// UnreadInclude is an included file.
	UnreadInclude UnreadKind = "include"
	// UnreadOverride is some of a generated override or tfvars file, which can change what was read.
	UnreadOverride UnreadKind = "override"
	// UnreadCode is some of any other generated file, which can only add to it.
	UnreadCode UnreadKind = "code"
	// UnreadHook is the files that a hook may write.
	UnreadHook UnreadKind = "hook"
)

// UnreadCause says why a source could not be read.
type UnreadCause string

// The causes.
const (
	// SourceUnknown is known only in a run.
	SourceUnknown UnreadCause = "unknown"
	// SourceFromEnvironment is unknown too, but has a value when get_env gives its defaults.
	SourceFromEnvironment UnreadCause = "environment"
	// SourceEmpty is a folder with no Terraform files.
	SourceEmpty UnreadCause = "empty"
	// SourceAbsent is a folder that is not in the repository.
	SourceAbsent UnreadCause = "absent"
	// SourceRemote is not downloaded.
	SourceRemote UnreadCause = "remote"
)
