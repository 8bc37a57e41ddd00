package run

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/manifestfuzz/manifestfuzz/internal/command/discover"
	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// findEarlier gives each target its version in --upgrade-from. A new target has none, but some target must.
func (o *Options) findEarlier(targets []target) error {
	if o.UpgradeFrom == "" {
		return nil
	}
	if _, err := os.Stat(o.UpgradeFrom); err != nil {
		return fmt.Errorf("--upgrade-from: %w", err)
	}
	found := false
	for i, t := range targets {
		if other, _, ok := counterpart(t.Target, o.UpgradeFrom, o.forced()); ok && t.err == nil && t.deployed == nil {
			// The path of one version is no checkout, and so stands for one target.
			if len(targets) == 1 || t.met || other.Path != filepath.Clean(o.UpgradeFrom) {
				targets[i].earlier = other.Path
			}
		}
		found = found || targets[i].earlier != "" || t.err != nil
	}
	if !found {
		return fmt.Errorf("--upgrade-from: %s holds no earlier version of any target", o.UpgradeFrom)
	}
	return nil
}

// openEarlier reads the earlier version that the flag, or a saved entry, names.
func (o *Options) openEarlier(t target, path, kubeVersion string, apiVersions []string) (pipelines.Pipeline, error) {
	if o.Exec != "" && path != t.earlier {
		return nil, errors.New("a saved entry may not choose the folder in which --exec runs")
	}
	other, err := discover.One(path, o.forced())
	if err != nil {
		return nil, err
	}
	if !search.SameKind(other.Pipeline, t.Pipeline) {
		return nil, fmt.Errorf("%s is no %s target", path, t.Pipeline)
	}
	return o.open(other, kubeVersion, apiVersions)
}
