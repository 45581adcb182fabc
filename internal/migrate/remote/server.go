// Package remote migrates a workspace of HCP Terraform or Terraform Enterprise through its
// API. It needs only a token: the server makes the plans, with its own credentials.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/internal/backend"
	"github.com/plangate/plangate/internal/hcp"
)

// Organization is where a root's workspaces are.
type Organization struct {
	Host, Name string
	client     *tfe.Client
}

// Connect reaches the organization that a cloud block or a remote backend names.
func Connect(config backend.Config) (*Organization, error) {
	o := &Organization{
		Host: cmp.Or(config.Arguments.String("hostname"), os.Getenv("TF_CLOUD_HOSTNAME"), "app.terraform.io"),
		Name: cmp.Or(config.Arguments.String("organization"), os.Getenv("TF_CLOUD_ORGANIZATION")),
	}
	if o.Name == "" {
		return nil, errors.New("the organization is not in the configuration; pass --backend-config organization=NAME")
	}
	access := hcp.Access{Address: "https://" + o.Host, Token: config.Arguments.String("token")}
	var err error
	if access.Token == "" {
		if access.Token, err = hcp.Token(access.Address); err != nil {
			return nil, err
		}
	}
	if access.Transport, err = hcp.NewTransport(""); err != nil {
		return nil, err
	}
	o.client, err = access.Connect()
	return o, err
}

// Place names a workspace's state.
func (o *Organization) Place(workspace string) string { return o.Host + "/" + o.Name + "/" + workspace }

// Naming is how a root's workspaces block chooses workspaces.
type Naming struct {
	name, prefix string
	isCloud      bool
	// tags are plain tags, and bindings those with a key and a value.
	tags     []string
	bindings []*tfe.TagBinding
}

// NamingOf reads the workspaces block.
func NamingOf(config backend.Config) Naming {
	block := config.Arguments.Object("workspaces")
	n := Naming{name: block.String("name"), prefix: block.String("prefix"), isCloud: config.Type == "cloud"}
	pairs := block.Object("tags")
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		n.bindings = append(n.bindings, &tfe.TagBinding{Key: key, Value: pairs.String(key)})
	}
	if tags, isSet := block["tags"]; isSet && tags.Type().IsTupleType() {
		for _, tag := range tags.AsValueSlice() {
			if tag.Type() == cty.String {
				n.tags = append(n.tags, tag.AsString())
			}
		}
	}
	return n
}

// Local returns the name by which the command line knows a workspace, which is also terraform.workspace.
func (n Naming) Local(workspace string) string {
	if n.name != "" && !n.isCloud {
		return backend.DefaultWorkspace
	}
	return strings.TrimPrefix(workspace, n.prefix)
}

// String is the same for two blocks that choose the same workspaces.
func (n Naming) String() string {
	words := append([]string{n.name, n.prefix}, n.tags...)
	for _, binding := range n.bindings {
		words = append(words, binding.Key+"="+binding.Value)
	}
	return strings.Join(words, " ")
}

// IsSingle reports whether the block names its only workspace.
func (n Naming) IsSingle() bool { return n.name != "" }

// For returns the name of the new root's workspace, given the old one's local name with any suffix after it.
func (n Naming) For(local string) string { return cmp.Or(n.name, n.prefix+local) }

// Workspaces lists the workspaces that a block chooses.
func (o *Organization) Workspaces(ctx context.Context, n Naming) ([]string, error) {
	if n.prefix == "" && len(n.tags)+len(n.bindings) == 0 {
		name := cmp.Or(n.name, os.Getenv("TF_WORKSPACE"))
		if name == "" {
			return nil, errors.New("the configuration names no workspace; set TF_WORKSPACE")
		}
		return []string{name}, nil
	}
	workspaces, err := hcp.All(func(page tfe.ListOptions) ([]*tfe.Workspace, *tfe.Pagination, error) {
		options := &tfe.WorkspaceListOptions{
			ListOptions: page, Search: n.prefix, Tags: strings.Join(n.tags, ","), TagBindings: n.bindings,
		}
		list, err := o.client.Workspaces.List(ctx, o.Name, options)
		if err != nil {
			return nil, nil, err
		}
		return list.Items, list.Pagination, nil
	})
	if err != nil {
		return nil, failed("list the workspaces of "+o.Name, err)
	}
	var names []string
	for _, workspace := range workspaces {
		if strings.HasPrefix(workspace.Name, n.prefix) {
			names = append(names, workspace.Name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// failed words an error of the API, which answers "not found" to a token that may not do something.
func failed(action string, err error) error {
	if errors.Is(err, tfe.ErrResourceNotFound) || errors.Is(err, tfe.ErrUnauthorized) {
		return fmt.Errorf("could not %s: %w; check that the token is a user's or a team's, "+
			"with admin access to both workspaces", action, err)
	}
	return fmt.Errorf("could not %s: %w", action, hcp.WithoutURL(err))
}

// await asks until the answer is yes or an error, at first quickly and then every two seconds.
func await(ctx context.Context, isDone func() (bool, error)) error {
	for wait := 50 * time.Millisecond; ; wait = min(2*wait, 2*time.Second) {
		if done, err := isDone(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(wait):
		}
	}
}
