package run

import (
	"fmt"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
	"github.com/samber/lo"

	"github.com/manifestfuzz/manifestfuzz/internal/gitops"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// sitesInRepository puts each site in a file that the user can edit. One in a third party's chart goes to the user's line.
func sitesInRepository(d *gitops.Deployment, sites []properties.Site) []properties.Site {
	home := d.Home()
	if len(sites) > 0 && sites[0].Given {
		home = pipelines.Origin{File: sites[0].File, Line: sites[0].Line}
	}
	move := func(site properties.Site) properties.Site {
		if file, ok := d.FileOf(site.File); !site.Given && ok {
			site.File = file
		} else if !site.Given {
			site.File, site.Line, site.Source = home.File, home.Line, ""
		}
		site.Origins = nil
		return site
	}
	return lo.UniqBy(lo.Map(sites, func(site properties.Site, _ int) properties.Site {
		if site.Other != nil {
			site.Other = new(move(*site.Other))
		}
		return move(site)
	}), func(site properties.Site) string { return fmt.Sprint(site.File, site.Line, site.Object, site.Field) })
}

// settersOf returns the lines that set the variables in a value that is at fault. Either end may be the one to edit.
func settersOf(d *gitops.Deployment, f properties.Finding) (sites []properties.Site) {
	if len(f.Sites) == 0 || f.Kind != properties.TypeChanged && f.Kind != properties.ServerRejected {
		return nil
	}
	return lo.Map(d.Setters(pipelines.Origin{File: f.Sites[0].File, Line: f.Sites[0].Line}), func(line pipelines.Origin, _ int) properties.Site {
		return properties.Site{File: line.File, Line: line.Line}
	})
}

// placed returns findings whose files are relative to the target.
func (s *searcher) placed(t target, findings []properties.Finding) []properties.Finding {
	dir := filepath.Dir(t.chain.Path(t.deployed.File))
	var move func(properties.Site) properties.Site
	move = func(site properties.Site) properties.Site {
		// Both paths are absolute.
		relative, _ := filepath.Rel(dir, t.chain.Path(site.File))
		site.File, site.Given = filepath.ToSlash(relative), false
		if site.Other != nil {
			site.Other = new(move(*site.Other))
		}
		return site
	}
	return lo.Map(findings, func(f properties.Finding, _ int) properties.Finding {
		f.Sites, f.Reproduce = lo.Map(f.Sites, func(site properties.Site, _ int) properties.Site { return move(site) }), s.checkLine(t)
		return f
	})
}

// checkLine returns the command that judges a deployment again.
func (o *Options) checkLine(t target) string {
	words := []string{"manifestfuzz", "check", t.Root, "--as-given"}
	for _, flag := range []lo.Entry[string, []string]{
		{Key: "--api-versions", Value: o.APIVersions}, {Key: "--charts", Value: o.Charts}, {Key: "--crds", Value: o.CRDs}, {Key: "--kube-version", Value: o.KubeVersions},
	} {
		words = append(words, lo.Map(flag.Value, func(value string, _ int) string { return flag.Key + "=" + value })...)
	}
	return shellescape.QuoteCommand(words)
}
