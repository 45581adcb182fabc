package cli

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/hcp"
	"github.com/plangate/plangate/internal/text"
	"github.com/plangate/plangate/runtask"
)

const hcpTerraform = "https://app.terraform.io"

type serveFlags struct {
	taskFlags
	config                    runtask.Config
	listen, cert, key, caFile string
	addresses, keyFiles       []string
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the HCP Terraform run task",
		Long: "Serve the run task at POST /runtask, with GET /healthz, /readyz and /metrics.\n\n" +
			"The HMAC key comes from PLANGATE_HMAC_KEY or --hmac-key-file. During a rotation, put the old key in\n" +
			"PLANGATE_HMAC_KEY_PREVIOUS or a second --hmac-key-file.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd, &f) },
	}
	flags := cmd.Flags()
	f.add(flags)
	flags.StringVar(&f.listen, "listen", ":8080", "address to listen on")
	flags.StringSliceVar(&f.addresses, "tfe-url", []string{hcpTerraform},
		"HCP Terraform or Terraform Enterprise address that runs may come from (repeatable)")
	flags.StringVar(&f.config.Database, "database", "plangate.db", "SQLite file, or postgres:// URL for several replicas")
	flags.StringSliceVar(&f.keyFiles, "hmac-key-file", nil, "file with an HMAC key, the current one first (repeatable)")
	flags.StringVar(&f.cert, "tls-cert", "", "PEM certificate chain, to serve HTTPS")
	flags.StringVar(&f.key, "tls-key", "", "PEM key of --tls-cert")
	flags.StringVar(&f.caFile, "ca-file", "", "PEM file of a private CA to trust")
	flags.IntVar(&f.config.MaxQueue, "max-queue", 5000, "unfinished runs beyond which requests get 503")
	flags.DurationVar(&f.config.Drain, "drain", 20*time.Second, "how long a shutdown waits for the runs in progress")
	return cmd
}

func (a *app) serve(cmd *cobra.Command, f *serveFlags) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	config, err := f.serverConfig()
	if err != nil {
		return err
	}
	config.Logger = slog.New(slog.NewJSONHandler(a.stderr, nil))
	pool, err := f.startWorkers(ctx, cmd.Flags(), &config)
	if err != nil {
		return err
	}
	defer pool.Close()
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", f.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	server, err := runtask.New(ctx, config)
	if err != nil {
		return err
	}
	return server.Serve(ctx, listener)
}

func (f *serveFlags) serverConfig() (config runtask.Config, err error) {
	config = f.config
	if config.Keys, err = f.hmacKeys(); err != nil {
		return config, err
	}
	if config.Origins, err = hcp.ParseOrigins(f.addresses); err != nil {
		return config, fmt.Errorf("--tfe-url: %w", err)
	}
	if config.Transport, err = hcp.NewTransport(f.caFile); err != nil {
		return config, err
	}
	config.TLS, err = f.tlsConfig()
	return config, err
}

func (f *serveFlags) hmacKeys() ([]string, error) {
	var keys []string
	if key := strings.TrimSpace(os.Getenv("PLANGATE_HMAC_KEY")); key != "" {
		keys = append(keys, key)
	}
	for _, name := range f.keyFiles {
		content, err := os.ReadFile(name)
		if err == nil {
			content, err = text.Decode(content)
		}
		if err != nil {
			return nil, err
		}
		keys = append(keys, strings.TrimSpace(string(content)))
	}
	if len(keys) == 0 {
		return nil, errors.New("there is no HMAC key; set PLANGATE_HMAC_KEY or pass --hmac-key-file, " +
			"and give the run task the same key")
	}
	if key := strings.TrimSpace(os.Getenv("PLANGATE_HMAC_KEY_PREVIOUS")); key != "" {
		keys = append(keys, key)
	}
	return keys, nil
}

// tlsConfig reads the files at each handshake, so that a renewed certificate
// needs no restart. While they are being replaced, the first pair serves.
func (f *serveFlags) tlsConfig() (*tls.Config, error) {
	if f.cert == "" && f.key == "" {
		return nil, nil
	}
	first, err := tls.LoadX509KeyPair(f.cert, f.key)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	current := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		if latest, err := tls.LoadX509KeyPair(f.cert, f.key); err == nil {
			return &latest, nil
		}
		return &first, nil
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: current}, nil
}
