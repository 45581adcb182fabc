package split

import (
	"bytes"
	_ "embed"
	"text/template"

	"github.com/plangate/plangate/internal/text"
)

//go:embed steps.md.tmpl
var stepsTemplate string

func (m *migration) steps() ([]byte, error) {
	page, err := template.New("steps").Funcs(template.FuncMap{"code": text.Span}).Parse(stepsTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, struct {
		dialect
		Targets []*target
	}{m.dialect, m.targets})
	return out.Bytes(), err
}
