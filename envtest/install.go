package envtest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// installNamespace holds what is really stored, out of the way of the dry runs.
const installNamespace = "manifestfuzz-install"

var services = resource{schema.GroupVersionResource{Version: "v1", Resource: "services"}, true}

// Install really stores the objects, and removes them again. They go under
// stand-in names, so that no other request meets them. Kinds that would change
// the server itself, such as APIService, are left out.
func (s *Server) Install(ctx context.Context, objects []map[string]any, mode properties.Mode) ([][]properties.Complaint, error) {
	complaints := make([][]properties.Complaint, len(objects))
	claimants := make([]map[string]any, len(objects))
	for i, object := range objects {
		if slices.Contains(dryGroups, groupOf(at[string](object, "apiVersion"))) {
			continue
		}
		object = with(with(object, installNamespace, "metadata", "namespace"), "stand-in-"+strconv.Itoa(i), "metadata", "name")
		if claimsOf(object) != nil {
			claimants[i] = object
			continue
		}
		// These cannot get in each other's way, so each may go as soon as it has come.
		verdict, err := s.RealCreate().Submit(ctx, object, mode)
		if err != nil {
			return nil, err
		}
		// All else has been judged under the real name, which some rules depend on.
		complaints[i] = slices.DeleteFunc(slices.Clone(verdict.Complaints), func(c properties.Complaint) bool { return !tooLarge.MatchString(c.Message) })
	}
	if !slices.ContainsFunc(claimants, func(object map[string]any) bool { return object != nil }) {
		return complaints, nil
	}
	return complaints, s.host.with(ctx, func(p *plane) error { return p.installServices(ctx, claimants, mode, complaints) })
}

// claimsOf returns the node ports and addresses that a Service asks for by number.
func claimsOf(object map[string]any) (claims []string) {
	if at[string](object, "kind") != "Service" || at[string](object, "apiVersion") != "v1" {
		return nil
	}
	spec := at[map[string]any](object, "spec")
	asked := slices.Concat([]any{spec["healthCheckNodePort"], spec["clusterIP"]}, at[[]any](spec, "clusterIPs"))
	for _, port := range at[[]any](spec, "ports") {
		fields, _ := port.(map[string]any)
		asked = append(asked, fields["nodePort"])
	}
	for _, value := range asked {
		if claim := fmt.Sprint(value); value != nil && claim != "" && claim != "0" && claim != "None" {
			claims = append(claims, claim)
		}
	}
	return claims
}

// installServices holds the Services that are not nil at the same time, and fills in their complaints.
func (p *plane) installServices(ctx context.Context, objects []map[string]any, mode properties.Mode, complaints [][]properties.Complaint) (err error) {
	unlock, err := p.lockWrites(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	// A process that was killed here has left its Services behind.
	clear := request{method: http.MethodDelete, path: services.path(installNamespace)}
	if err := p.expect(ctx, clear, nil); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.expect(context.WithoutCancel(ctx), clear, nil)) }()
	var held []string
	for i, object := range objects {
		if object == nil {
			continue
		}
		object = with(with(with(object, nil, "metadata", "finalizers"), nil, "metadata", "uid"), nil, "metadata", "resourceVersion")
		answer, err := p.do(ctx, submission{object: object, mode: mode, resource: services}.request(false))
		if err != nil {
			return err
		}
		if answer.ok() {
			held = append(held, claimsOf(object)...)
			continue
		}
		if complaints[i], err = complaintsOf(answer, object); err != nil {
			return err
		}
		for k, complaint := range complaints[i] {
			if isOwnClaim(complaint, held) {
				complaints[i][k].Reason = properties.ReasonInvalid
			}
		}
	}
	return nil
}

// isOwnClaim reports whether any cluster with the usual node ports would refuse a
// claim. Addresses differ between clusters, and a port that the server drew for an
// earlier Service is in the way only by chance.
func isOwnClaim(complaint properties.Complaint, held []string) bool {
	isHeld := func(claim string) bool { return strings.Contains(complaint.Message, " "+claim+": provided") }
	return strings.Contains(complaint.Message, "provided port is not in the valid range") ||
		strings.Contains(complaint.Message, "already allocated") && slices.ContainsFunc(held, isHeld)
}
