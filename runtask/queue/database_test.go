package queue

import (
	"log/slog"
	"os"
	"strings"
	"testing"
)

func TestAPostgresKeywordStringBecomesNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, location := range []string{"host=db user=plangate password=planted", "password = planted", "Server=db;Password=planted"} {
		_, err := openBackend(t.Context(), location, slog.New(slog.DiscardHandler))
		if err == nil || !strings.Contains(err.Error(), "postgres://") || strings.Contains(err.Error(), "planted") {
			t.Errorf("%s: %v", location, err)
		}
	}
	if files, _ := os.ReadDir("."); len(files) > 0 {
		t.Error(files)
	}
}
