package hcp

import (
	"fmt"
	"net/http"
	"net/url"

	tfe "github.com/hashicorp/go-tfe"
)

// Access says how to reach an HCP Terraform or Terraform Enterprise API.
type Access struct {
	Address, Token string
	Transport      http.RoundTripper
}

// Connect returns a client that keeps to the API's rate limit, and the token to its origin.
func (a Access) Connect() (*tfe.Client, error) {
	origins, err := ParseOrigins([]string{a.Address})
	if err != nil {
		return nil, err
	}
	address, _ := url.Parse(a.Address)
	client, err := tfe.NewClient(&tfe.Config{
		Address: a.Address,
		Token:   a.Token,
		HTTPClient: &http.Client{
			Transport: newPacer(a.Transport, address.Host), CheckRedirect: origins.CheckRedirect, Timeout: callLimit,
		},
	})
	if err != nil {
		return nil, fmt.Errorf("reach %s: %w", a.Address, WithoutURL(err))
	}
	return client, nil
}
