package atlantis

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/plangate/plangate/internal/flagfile"
)

// ReposVariable names the server's repos.yaml to the steps that it runs.
const ReposVariable = "PLANGATE_ATLANTIS_REPOS"

// Server is the settings of an Atlantis server. Its variables are this process's.
type Server struct {
	command Command
	// dir is its working directory. It is empty for this process's.
	dir string
	// file is what --config holds, with its keys in lower case.
	file map[string]string
}

// Starting returns the server that a container's arguments start, directly or through
// a shell. It returns nil if they do not show one.
func Starting(args []string) (*Server, error) {
	commands := []Command{args}
	for _, script := range Command(args).Values("-c", "-ec", "-lc") {
		commands = append(commands, commandsIn(script, os.Getenv)...)
	}
	for _, command := range slices.Backward(commands) {
		if command.Is("server") || startsServer(command) {
			return newServer(command, "")
		}
	}
	return nil, nil
}

func startsServer(command Command) bool {
	at := slices.Index(command, "server")
	return at > 0 && strings.Contains(filepath.Base(command[at-1]), "atlantis")
}

var parentLine = regexp.MustCompile(`(?m)^PPid:\s*(\d+)$`)

// Running returns the server that started this step. Atlantis tells a step nothing of
// its flags, so they are read from its process. Without /proc only its variables are known.
func Running() (*Server, error) {
	for process := "/proc/" + strconv.Itoa(os.Getppid()); ; {
		line, _ := os.ReadFile(process + "/cmdline")
		if command := Command(strings.Split(string(line), "\x00")); startsServer(command) {
			return newServer(command, process+"/cwd")
		}
		status, _ := os.ReadFile(process + "/status")
		parent := parentLine.FindSubmatch(status)
		if parent == nil {
			return newServer(nil, "")
		}
		process = "/proc/" + string(parent[1])
	}
}

func newServer(command Command, dir string) (*Server, error) {
	s := &Server{command: command, dir: dir, file: map[string]string{}}
	name := s.path(s.setting("config"))
	if name == "" {
		return s, nil
	}
	values, err := flagfile.Read(name)
	if err != nil {
		return nil, fmt.Errorf("read Atlantis's configuration file: %w", err)
	}
	for key, value := range values {
		if value != nil {
			s.file[strings.ToLower(key)] = fmt.Sprint(value)
		}
	}
	return s, nil
}

// setting takes a flag before a variable, and that before the configuration file.
func (s *Server) setting(name string) string {
	if values := s.command.Values("--" + name); len(values) > 0 {
		return values[len(values)-1]
	}
	variable := "ATLANTIS_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	return cmp.Or(os.Getenv(variable), s.file[name])
}

func (s *Server) path(name string) string {
	if inHome, ok := strings.CutPrefix(name, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, inHome)
	}
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	// Joining would undo a leading .. against the link to the working directory.
	return cmp.Or(s.dir, ".") + "/" + name
}

// ChecksAreOff reports whether the operator has said that there are no policy checks.
func (s *Server) ChecksAreOff() bool {
	const flag = "enable-policy-checks"
	if slices.Contains(s.command, "--"+flag) {
		return false
	}
	enabled, err := strconv.ParseBool(s.setting(flag))
	return err == nil && !enabled
}

// ReposFile returns the path of the server's repos.yaml, if it has one.
func (s *Server) ReposFile() string { return s.path(s.setting("repo-config")) }

// Config returns the server's repo config, or nil if none is known.
func (s *Server) Config() (*Config, error) {
	const inline = "repo-config-json"
	if content := s.setting(inline); content != "" {
		return ParseConfig("--"+inline, []byte(content))
	}
	if name := cmp.Or(s.ReposFile(), os.Getenv(ReposVariable)); name != "" {
		return LoadConfig(name)
	}
	return nil, nil
}

// HasConfig reports whether the operator gave the server a repo config.
func (s *Server) HasConfig() bool { return s.ReposFile() != "" || s.setting("repo-config-json") != "" }
