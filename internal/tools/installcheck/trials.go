package main

import (
	"context"
	"errors"
	"math/rand"
	"slices"
	"strings"

	"github.com/manifestfuzz/manifestfuzz/internal/search"
	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/helm"
	"github.com/manifestfuzz/manifestfuzz/properties"
)

// A trial is one input, and our verdict on it.
type trial struct {
	// command installs it.
	command string
	// obstacle says why it does not install, or is empty.
	obstacle string
}

// trialsOf judges the witnesses of a chart's findings and the inputs that reach its
// branches, in random order, until it has enough of each verdict. It leaves out
// what the chart refuses on purpose, and what needs a definition from elsewhere.
func trialsOf(ctx context.Context, server properties.Server, chart string, random *rand.Rand, enough int) (faulty, sound []trial, err error) {
	pipeline, options := helm.Chart(chart), search.Options{Server: server, Seed: *seed}
	result, err := search.Check(ctx, pipeline, options)
	if err != nil {
		return nil, nil, err
	}
	description, err := pipeline.Describe()
	if err != nil {
		return nil, nil, err
	}
	var requests []pipelines.Request
	for _, finding := range result.Findings {
		requests = append(requests, finding.Request())
	}
	for _, values := range result.Kept {
		requests = append(requests, pipelines.Request{Values: values})
	}
	random.Shuffle(len(requests), func(i, j int) { requests[i], requests[j] = requests[j], requests[i] })
	for _, request := range requests {
		if len(faulty) >= enough && len(sound) >= enough {
			break
		}
		// No flag of helm install changes what the cluster is.
		if slices.ContainsFunc(description.Inputs, func(in pipelines.Input) bool { return in.Ambient && request.Values[in.Name] != nil }) {
			continue
		}
		request.Exact = true
		obstacles, unserved, err := search.Obstacles(ctx, pipeline, options, request)
		if errors.Is(err, pipelines.ErrRefused) || len(unserved) > 0 {
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		t := trial{command: description.Installer.Command(request)}
		if len(obstacles) == 0 {
			sound = append(sound, t)
			continue
		}
		t.obstacle = strings.Join([]string{obstacles[0].Place.File, obstacles[0].Message, obstacles[0].Server}, ": ")
		faulty = append(faulty, t)
	}
	return faulty, sound, nil
}
