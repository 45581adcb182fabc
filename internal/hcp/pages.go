package hcp

import "github.com/hashicorp/go-tfe"

// PageSize is the most that the API gives in one page.
const PageSize = 100

// All joins the pages of a list.
func All[Item any](list func(tfe.ListOptions) ([]Item, *tfe.Pagination, error)) ([]Item, error) {
	var items []Item
	for page := (tfe.ListOptions{PageNumber: 1, PageSize: PageSize}); ; {
		more, pagination, err := list(page)
		if err != nil {
			return nil, err
		}
		items = append(items, more...)
		if pagination == nil || pagination.NextPage <= page.PageNumber {
			return items, nil
		}
		page.PageNumber = pagination.NextPage
	}
}
