package fakehcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Result is the content of a callback.
type Result struct {
	Status, Message, URL string
	Outcomes             []Outcome `json:"-"`
}

// Outcome is one outcome of a result.
type Outcome struct {
	ID                     string `json:"outcome-id"`
	Description, Body, URL string
	Tags                   map[string][]struct{ Label, Level string }
}

type callbackBody struct {
	Data struct {
		Type          string
		Attributes    Result
		Relationships *struct {
			Outcomes struct {
				Data []struct {
					Type       string
					Attributes Outcome
				}
			}
		}
	}
}

func (s *Server) callback(run *Run, w http.ResponseWriter, r *http.Request) {
	result, err := readResult(r)
	if errors.Is(err, errCutOff) {
		return
	}
	if err == nil {
		err = run.record(result)
	}
	if err != nil {
		s.breach("callback: %s", err.Error())
		w.WriteHeader(http.StatusUnprocessableEntity)
	}
}

// errCutOff is a client that died while it was sending.
var errCutOff = errors.New("cut off")

func (r *Run) record(result Result) error {
	r.lock.Lock()
	defer r.lock.Unlock()
	switch {
	case r.NoOutcomes && len(result.Outcomes) > 0:
		return errors.New("outcomes without the capability")
	case r.final != nil && !reflect.DeepEqual(*r.final, result):
		return errors.New(result.Status + " after the different final result " + r.final.Status)
	case result.Status == "running":
		r.running++
	case r.final == nil:
		r.final = &result
		close(r.done)
	}
	return nil
}

func readResult(r *http.Request) (Result, error) {
	content, err := io.ReadAll(r.Body)
	if err != nil {
		return Result{}, errCutOff
	}
	var body callbackBody
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil {
		return Result{}, err
	}
	result := body.Data.Attributes
	problems := map[string]bool{
		"content type": r.Header.Get("Content-Type") != "application/vnd.api+json",
		"type":         body.Data.Type != "task-results",
		"status":       !slices.Contains([]string{"running", "passed", "failed"}, result.Status),
		"message":      !isLine(result.Message, 1000),
		"url":          !isURL(result.URL),
	}
	if related := body.Data.Relationships; related != nil {
		problems["number of outcomes"] = len(related.Outcomes.Data) < 1 || len(related.Outcomes.Data) > 250
		for _, entry := range related.Outcomes.Data {
			if entry.Type != "task-result-outcomes" || !entry.Attributes.valid() {
				problems["outcome"] = true
			}
			result.Outcomes = append(result.Outcomes, entry.Attributes)
		}
	}
	for what, bad := range problems {
		if bad {
			return result, errors.New("bad " + what)
		}
	}
	return result, nil
}

var tagName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (o Outcome) valid() bool {
	levels := []string{"", "none", "info", "warning", "error"}
	for name, tags := range o.Tags {
		for _, tag := range tags {
			if !tagName.MatchString(name) || !isLine(tag.Label, 32) || !slices.Contains(levels, tag.Level) {
				return false
			}
		}
	}
	bodyFits := utf8.RuneCountInString(o.Body) <= 10_000
	return isLine(o.ID, 64) && isLine(o.Description, 1000) && bodyFits && isURL(o.URL) && len(o.Tags) <= 10
}

func isLine(s string, limit int) bool {
	return s != "" && utf8.RuneCountInString(s) <= limit && !strings.ContainsAny(s, "\r\n")
}

func isURL(s string) bool {
	isWebLink := strings.HasPrefix(s, "https://") || strings.HasPrefix(s, "http://")
	return s == "" || (isWebLink && len(s) <= 500)
}
