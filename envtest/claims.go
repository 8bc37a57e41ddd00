package envtest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// serviceNamespace holds the Services of the sandbox whose turn it is.
const serviceNamespace = "manifestfuzz-sandbox"

var services = resource{schema.GroupVersionResource{Version: "v1", Resource: "services"}, true}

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

// clearServices frees the ports and addresses that sandboxes hold. Call it under
// lockWrites, and before a claim too: a process that was killed has left its Services behind.
func (p *plane) clearServices(ctx context.Context) error {
	return p.expect(ctx, request{method: http.MethodDelete, path: services.path(serviceNamespace)}, nil)
}

// writeService keeps a Service on the server only for the length of one call, since
// ports and addresses belong to the whole cluster. The rivals are there for that long too.
func (p *plane) writeService(ctx context.Context, h *held, sub submission, rivals []*held) (verdict properties.Verdict, err error) {
	unlock, err := p.lockWrites(ctx)
	if err != nil {
		return verdict, err
	}
	defer unlock()
	if claimsOf(sub.object) == nil && !h.claims() {
		rivals = nil
	} else if err := p.clearServices(ctx); err != nil {
		return verdict, err
	}
	defer func() {
		for _, gone := range append(rivals, h) {
			gone.plane = nil
		}
		err = errors.Join(err, p.clearServices(context.WithoutCancel(ctx)))
	}()
	if err := h.restore(ctx, p, services); err != nil {
		return verdict, err
	}
	var taken []string
	for _, rival := range rivals {
		// A refusal means that the server has just drawn this port for another, by chance.
		if _, err := rival.send(ctx, p, rival.history[len(rival.history)-1]); err != nil {
			return verdict, err
		}
		taken = append(taken, claimsOf(rival.stored)...)
	}
	verdict, err = h.write(ctx, p, sub)
	for i, complaint := range verdict.Complaints {
		if isOwnClaim(complaint, taken) {
			verdict.Complaints[i].Reason = properties.ReasonInvalid
		}
	}
	return verdict, err
}

// isOwnClaim reports whether any cluster with the usual node ports would refuse a
// claim. Addresses differ between clusters, and a port that the server drew for an
// earlier Service is in the way only by chance.
func isOwnClaim(complaint properties.Complaint, held []string) bool {
	isHeld := func(claim string) bool { return strings.Contains(complaint.Message, " "+claim+": provided") }
	return strings.Contains(complaint.Message, "provided port is not in the valid range") ||
		strings.Contains(complaint.Message, "already allocated") && slices.ContainsFunc(held, isHeld)
}
