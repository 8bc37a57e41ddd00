// Manifestfuzz finds the legal inputs for which a chart, a template or an
// overlay gives Kubernetes something else than its author meant.
//
// Run manifestfuzz --help for the commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/manifestfuzz/manifestfuzz/internal/command/run"
)

// version is set by the release build.
var version string

// An exitStatus ends a command whose report has already said why.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	tuneMemory()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for the report; the second one ends the process.
	context.AfterFunc(ctx, stop)
	err := newRoot().ExecuteContext(ctx)
	var status exitStatus
	if err != nil && !errors.As(err, &status) {
		complain(err.Error())
		status = run.ExitBroken
	}
	os.Exit(int(status))
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "manifestfuzz",
		Short: "Find the legal inputs that break Kubernetes manifests",
		Long: `manifestfuzz varies the inputs of a chart, a template or an overlay, sends the
result to a private Kubernetes API server, and reports each legal value that
does not arrive as it was meant.

Exit status: 0, nothing at or above --fail-on; 1, findings; 2, could not run.`,
		Version:       toolVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(inert{os.Stdout})
	root.SetErr(inert{os.Stderr})
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, command.CommandPath())
	})
	root.AddCommand(newCheck(), newFetch(), newFuzz(), newReplay(), newFix(), newNightly(), newCorpus(), newExplain(), newSchema())
	return root
}

func toolVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
