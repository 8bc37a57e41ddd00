package envtest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A catalogue is what a server's discovery lists of Kubernetes' own APIs.
type catalogue struct {
	// kinds holds the apiVersions that serve each kind, the preferred one first.
	kinds  map[string][]string
	groups map[string]bool
	// resources holds, by apiVersion and kind, those that can be created and read.
	resources map[[2]string]resource
	// apiVersions is the list for [Server.APIVersions].
	apiVersions []string
}

// APIVersions returns each built-in apiVersion, and each of its kinds as
// "policy/v1/PodDisruptionBudget". Callers must not change the list.
func (s *Server) APIVersions(ctx context.Context) (apiVersions []string, err error) {
	err = s.host.with(ctx, func(p *plane) error {
		known, err := p.catalogue(ctx)
		if err == nil {
			apiVersions = known.apiVersions
		}
		return err
	})
	return apiVersions, err
}

func (p *plane) catalogue(ctx context.Context) (*catalogue, error) {
	p.discovering.Lock()
	defer p.discovering.Unlock()
	if p.known != nil {
		return p.known, nil
	}
	config := p.config()
	config.Timeout = p.timeout
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	_, lists, err := client.ServerGroupsAndResources()
	// The definitions of other targets come and go.
	if failed, partly := discovery.GroupDiscoveryFailedErrorGroups(err); partly {
		if maps.DeleteFunc(failed, func(gv schema.GroupVersion, _ error) bool { return isPrivate(gv.Group) }); len(failed) == 0 {
			err = nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("asking the API server what it serves: %w", err)
	}
	known := &catalogue{kinds: map[string][]string{}, groups: map[string]bool{}, resources: map[[2]string]resource{}}
	for _, list := range lists {
		gv, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil || isPrivate(gv.Group) {
			continue
		}
		known.groups[gv.Group] = true
		known.apiVersions = append(known.apiVersions, list.GroupVersion)
		for _, r := range list.APIResources {
			known.apiVersions = append(known.apiVersions, list.GroupVersion+"/"+r.Kind)
			if strings.Contains(r.Name, "/") {
				continue
			}
			known.kinds[r.Kind] = append(known.kinds[r.Kind], list.GroupVersion)
			if slices.Contains(r.Verbs, "create") && slices.Contains(r.Verbs, "get") {
				known.resources[[2]string{list.GroupVersion, r.Kind}] = resource{gv.WithResource(r.Name), r.Namespaced}
			}
		}
	}
	slices.Sort(known.apiVersions)
	known.apiVersions = slices.Compact(known.apiVersions)
	p.known = known
	return known, ctx.Err()
}

// resourceOf returns the zero resource for a kind that is not served. A REST mapper
// would also take "deployment" and "DeploymentList", which the server refuses.
func (c *catalogue) resourceOf(object map[string]any) resource {
	return c.resources[[2]string{at[string](object, "apiVersion"), at[string](object, "kind")}]
}

func groupOf(apiVersion string) string {
	return apiVersion[:max(strings.LastIndexByte(apiVersion, '/'), 0)]
}

// retiredKinds were removed with no kind to take their place, so client-go has forgotten them.
var retiredKinds = []string{"PodSecurityPolicy"}

// refuses judges a kind for which the server has no resource. A definition may
// yet bring it, unless its group is Kubernetes' own or has no dot.
func (c *catalogue) refuses(apiVersion, kind string) (properties.Verdict, bool) {
	group := groupOf(apiVersion)
	if slices.Contains(c.kinds[kind], apiVersion) || strings.Contains(group, ".") && !c.groups[group] {
		return properties.Verdict{}, false
	}
	complaint := properties.Complaint{
		Reason: properties.ReasonUnknownAPI, Field: "kind",
		Message: fmt.Sprintf("no matches for kind %q in version %q", kind, apiVersion),
	}
	meant := c.nearest(kind)
	switch {
	case meant == kind:
		complaint.Field = "apiVersion"
		complaint.Message += "; the server has it in " + c.kinds[kind][0]
	case slices.Contains(retiredKinds, kind) || scheme.Scheme.Recognizes(schema.FromAPIVersionAndKind(apiVersion, kind)):
		complaint.Reason = properties.ReasonOptionalAPI
	case meant != "":
		complaint.Message += "; did you mean " + meant + "?"
	case group == "" || !c.groups[group]:
		// Tools write their own files in this form: a kubeconfig is a v1 Config.
		return properties.Verdict{Unserved: true, Complaints: []properties.Complaint{complaint}}, true
	}
	return properties.Verdict{Complaints: []properties.Complaint{complaint}}, true
}

// nearest returns the served kind that a kind is, or is a slip of the pen for.
func (c *catalogue) nearest(kind string) (nearest string) {
	least := max(len(kind)/5, 1) + 1
	for _, served := range slices.Sorted(maps.Keys(c.kinds)) {
		if distance := levenshtein.ComputeDistance(strings.ToLower(kind), strings.ToLower(served)); distance < least {
			nearest, least = served, distance
		}
	}
	return nearest
}
