package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/plangate/plangate/internal/atlantis"
)

const (
	// ImageConftestVersion is the version that the Atlantis image links to plangate when it is built.
	ImageConftestVersion = "0.66.0"
	// ungatedVariable says that a server with no gate is meant.
	ungatedVariable = "PLANGATE_ALLOW_UNGATED"
)

// ErrUngated keeps an Atlantis in which no repository is checked from starting.
var ErrUngated = errors.New("no repository would be gated, so Atlantis is not started; " +
	"make the change above, or set " + ungatedVariable + "=true if this is meant")

// PrepareAtlantis examines the server that a container's arguments start, and sets this
// process's variables for it. The shipped repo config is used only if the operator gives none.
func PrepareAtlantis(log io.Writer, args []string, shipped string) error {
	server, err := atlantis.Starting(args)
	if server == nil && err == nil {
		// A shell or a script of the operator's may start the server later, with flags of its own.
		server, err = atlantis.Starting([]string{"server"})
		if err != nil || server.HasConfig() {
			return nil //nolint:nilerr // What is started may not be a server at all.
		}
		return os.Setenv("ATLANTIS_REPO_CONFIG", shipped)
	}
	var config *atlantis.Config
	if err == nil {
		config, err = chooseConfig(server, shipped)
	}
	if errors.Is(err, fs.ErrNotExist) {
		// A script in /docker-entrypoint.d may still write the file. Without it Atlantis stops by itself.
		_, err = fmt.Fprintf(log, "plangate: cannot tell whether the gate is on: %v\n", err)
		return err
	}
	if err != nil {
		return err
	}
	return errors.Join(examineServer(log, server, config), linkConftest(config))
}

// chooseConfig does not simply set a default in the image. The variable wins over the
// server's configuration file, and would silently drop the operator's requirements.
func chooseConfig(server *atlantis.Server, shipped string) (*atlantis.Config, error) {
	if !server.HasConfig() {
		if err := os.Setenv("ATLANTIS_REPO_CONFIG", shipped); err != nil {
			return nil, err
		}
	}
	if file := server.ReposFile(); file != "" {
		full, err := filepath.Abs(file)
		if err := errors.Join(err, os.Setenv(atlantis.ReposVariable, full)); err != nil {
			return nil, err
		}
	}
	return server.Config()
}

func examineServer(log io.Writer, server *atlantis.Server, config *atlantis.Config) error {
	d := Atlantis(config)
	if server.ChecksAreOff() {
		d.GatesAny = false
		d.Table = nil
		d.add(Problem{
			IsFault: true,
			Where:   "--enable-policy-checks",
			Message: "policy checks are switched off for the whole server",
			Change:  "Remove that flag or variable. The image switches them on.",
		})
	}
	if err := Write(log, d.Diagnosis); err != nil {
		return err
	}
	if isMeant, _ := strconv.ParseBool(os.Getenv(ungatedVariable)); !d.GatesAny && !isMeant {
		return ErrUngated
	}
	return nil
}

// linkConftest puts plangate first on the PATH under the name of the pinned version.
// Atlantis would otherwise download the real conftest, which passes every plan.
func linkConftest(config *atlantis.Config) error {
	version := cmp.Or(config.Policies.ConftestVersion, os.Getenv("DEFAULT_CONFTEST_VERSION"))
	if version == "" || version == ImageConftestVersion {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// The image's own folders are not the server's to write.
	dir, err := os.MkdirTemp("", "plangate-")
	if err == nil {
		err = os.Symlink(self, filepath.Join(dir, "conftest"+version))
	}
	if err != nil {
		return fmt.Errorf("make conftest %s plangate: %w; give the container a writable /tmp, or pin %s",
			version, err, ImageConftestVersion)
	}
	return os.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
}
