package settings_test

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"
)

// Helm follows no reference to another file, so the chart carries a copy of the schema.
func TestTheChartHasTheSettingsSchema(t *testing.T) {
	const copyPath = "../../deploy/helm/plangate/values.schema.json"
	content, err := os.ReadFile("../../schema/settings.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	// Helm reads an unquoted off as false, which the chart turns back.
	content = bytes.Replace(content, []byte(`"off"]`), []byte(`"off", false]`), 1)
	var schema map[string]json.RawMessage
	if err := json.Unmarshal(content, &schema); err != nil {
		t.Fatal(err)
	}
	values := map[string]any{
		"$comment":    "Generated from schema/settings.schema.json by: UPDATE=1 go test ./internal/settings",
		"$schema":     schema["$schema"],
		"definitions": schema["definitions"],
		"properties":  map[string]any{"settings": schema},
	}
	delete(schema, "$schema")
	delete(schema, "definitions")
	want, err := json.Marshal(values)
	if err == nil && os.Getenv("UPDATE") != "" {
		err = os.WriteFile(copyPath, append(want, '\n'), 0o644)
	}
	if got, _ := os.ReadFile(copyPath); err != nil || !bytes.Equal(bytes.TrimSpace(got), want) {
		t.Errorf("the chart's copy of the schema is out of date; run `UPDATE=1 go test ./internal/settings` (%v)", err)
	}
}
