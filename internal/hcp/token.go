package hcp

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/plangate/plangate/internal/hcledit"
	"github.com/plangate/plangate/internal/text"
)

// Token finds the API token in TFE_TOKEN, else where Terraform looks for it.
func Token(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil {
		return "", errors.New("--tfe-url is not a URL")
	}
	hostVariable := "TF_TOKEN_" + strings.NewReplacer(".", "_", "-", "__").Replace(u.Host)
	for _, name := range []string{"TFE_TOKEN", hostVariable} {
		if token := strings.TrimSpace(os.Getenv(name)); token != "" {
			return token, nil
		}
	}
	if token := tokenInCLIConfig(u.Host); token != "" {
		return token, nil
	}
	home, _ := os.UserHomeDir()
	path := filepath.Join(home, ".terraform.d", "credentials.tfrc.json")
	if runtime.GOOS == "windows" {
		path = filepath.Join(os.Getenv("APPDATA"), "terraform.d", "credentials.tfrc.json")
	}
	var file struct {
		Credentials map[string]struct {
			Token string `json:"token"`
		} `json:"credentials"`
	}
	if content, err := os.Open(path); err == nil {
		defer content.Close()
		if json.UnmarshalRead(text.Reader(content), &file) != nil {
			return "", fmt.Errorf("%s is not valid JSON", path)
		}
	}
	if token := file.Credentials[u.Host].Token; token != "" {
		return token, nil
	}
	return "", fmt.Errorf("there is no token for %s; set TFE_TOKEN or run `terraform login %[1]s`", u.Host)
}

// tokenInCLIConfig reads a credentials block in Terraform's own configuration file.
func tokenInCLIConfig(host string) string {
	home, _ := os.UserHomeDir()
	path := filepath.Join(home, ".terraformrc")
	if runtime.GOOS == "windows" {
		path = filepath.Join(os.Getenv("APPDATA"), "terraform.rc")
	}
	path = cmp.Or(os.Getenv("TF_CLI_CONFIG_FILE"), path)
	content, _ := os.ReadFile(path)
	file, err := hcledit.Parse(path, content)
	if err != nil {
		return ""
	}
	for _, block := range hcledit.Blocks(file.Body, "credentials") {
		if slices.Equal(block.Labels, []string{host}) {
			return hcledit.ConstantArgument(block.Body, "token")
		}
	}
	return ""
}
