package conformance

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
)

// ownLabel sets the test's objects apart from those that a server starts with.
const ownLabel = "conformance"

// player turns steps into one server's requests, from what that server has said so far.
type player struct {
	*server
	// seen holds each name's distinct revisions, oldest first.
	seen     map[string][]object
	nextPage string
	masker   masker
}

func newPlayer(s *server) *player {
	return &player{server: s, seen: map[string][]object{}, masker: masker{}}
}

func (p *player) play(s step) (call, reply) {
	c := p.callFor(s)
	if s.verb == watch {
		return c, p.masker.mask(p.watch(s, c))
	}
	r := p.do(c)
	if token := text(r.Body, "metadata", "continue"); token != "" && s.verb != removeCollection {
		next, _ := url.Parse(c.path)
		query := next.Query()
		query.Set("continue", token)
		p.nextPage = next.Path + "?" + query.Encode()
	}
	if r.Body["kind"] == s.target.base["kind"] && !s.dryRun && text(r.Body, "metadata", "name") == s.name {
		p.seen[s.name] = append(p.seen[s.name], r.Body)
	}
	return c, p.masker.mask(r)
}

func (p *player) recall(name, field string, which age) string {
	var values []string
	for _, o := range p.seen[name] {
		values = append(values, text(o, "metadata", field))
	}
	values = slices.Compact(values)
	switch {
	case which == absent || which == right && len(values) == 0:
		return ""
	case which == right:
		return values[len(values)-1]
	case which == stale && len(values) > 1:
		return values[len(values)-2]
	}
	return "99999999" // valid as a UID and as a version, and never issued
}

func (p *player) identity(s step) object {
	identity := object{}
	for field, which := range map[string]age{"uid": s.uid, "resourceVersion": s.version} {
		if value := p.recall(s.name, field, which); value != "" {
			identity[field] = value
		}
	}
	return identity
}

func (p *player) whole(s step) object {
	base := s.target.base
	switch seen := p.seen[s.name]; {
	case s.verb == apply && s.ownsOnlyStatus():
		base = object{"apiVersion": base["apiVersion"], "kind": base["kind"]}
	case s.verb == update && s.ownsOnlyStatus():
		if current := p.send(http.MethodGet, s.target.collection+"/"+s.name, nil); current.Code == http.StatusOK {
			base = withoutIdentity(current.Body)
		}
	case s.verb == update && s.fromLast && len(seen) > 0:
		base = withoutIdentity(merged(seen[len(seen)-1], object{"apiVersion": base["apiVersion"]}))
		if base["kind"] == "Service" { // an accepted difference
			base = withoutAllocations(base)
		}
		if s.target.createsOnUpdate { // an accepted difference
			delete(base["metadata"].(object), "deletionTimestamp")
			delete(base["metadata"].(object), "deletionGracePeriodSeconds")
		}
	}
	if s.subresource == "scale" && s.verb != create {
		base = parse(`{apiVersion: autoscaling/v1, kind: Scale}`)
	}
	metadata := merged(p.identity(s), object{"name": s.name})
	if !s.ownsOnlyStatus() {
		metadata["labels"] = object{ownLabel: "yes"}
	}
	return merged(base, s.content, object{"metadata": metadata})
}

func withoutIdentity(o object) object {
	delete(o["metadata"].(object), "uid")
	delete(o["metadata"].(object), "resourceVersion")
	return o
}

func withoutAllocations(service object) object {
	spec := service["spec"].(object)
	delete(spec, "clusterIP")
	delete(spec, "clusterIPs")
	for _, port := range items(spec, "ports") {
		delete(port.(object), "nodePort")
	}
	return service
}

func (p *player) callFor(s step) call {
	if s.verb == create && s.subresource == "scale" {
		s.content = nil
	}
	c, query := call{method: http.MethodPatch, path: s.target.collection + "/" + s.name}, url.Values{}
	if s.subresource != "" && s.verb != remove {
		c.path += "/" + s.subresource
	}
	switch s.verb {
	case get:
		c.method = http.MethodGet
	case list, nextPage, watch:
		c.method, c.path, query = http.MethodGet, s.target.collection, p.selection(s)
	case create:
		c.method, c.path, c.body = http.MethodPost, s.target.collection, p.created(s)
	case update:
		c.method, c.body = http.MethodPut, p.whole(s)
	case apply:
		c.contentType, c.body = applyPatch, p.whole(s)
		query.Set("force", strconv.FormatBool(s.force))
	case patchMerge:
		c.contentType, c.body = mergePatch, merged(s.content, object{"metadata": p.identity(s)})
	case patchStrategic:
		c.contentType, c.body = strategicPatch, merged(s.content, object{"metadata": p.identity(s)})
	case patchJSON:
		c.contentType, c.body = jsonPatch, p.operations(s)
	case remove:
		c.method, c.body = http.MethodDelete, deleteOptions(s, p.identity(s))
	case removeCollection:
		s.limit = 0
		c.method, c.path, c.body, query = http.MethodDelete, s.target.collection, deleteOptions(s, nil), p.selection(s)
	}
	if c.method != http.MethodGet && c.method != http.MethodDelete {
		query.Set("fieldManager", s.manager)
		if s.dryRun {
			query.Set("dryRun", "All")
		}
		if s.strict {
			query.Set("fieldValidation", "Strict")
		}
	}
	c.path += "?" + query.Encode()
	if s.verb == nextPage && p.nextPage != "" {
		c.path = p.nextPage
	}
	return withFormat(c, s)
}

func (p *player) created(s step) object {
	if !s.strict {
		s.version = absent // a create with a version always fails, so keep it rare
	}
	body := p.whole(s)
	// Only as a dry run: a random name would change the order of later lists.
	if s.generateName && s.dryRun {
		body = merged(body, object{"metadata": object{"name": "", "generateName": generatedPrefix}})
	}
	return body
}

func (p *player) operations(s step) []object {
	var operations []object
	if s.uid != absent {
		operations = append(operations, object{"op": "test", "path": "/metadata/uid", "value": p.recall(s.name, "uid", s.uid)})
	}
	if s.version != absent {
		operations = append(operations, object{"op": "replace", "path": "/metadata/resourceVersion", "value": p.recall(s.name, "resourceVersion", s.version)})
	}
	return append(operations, s.edits...)
}

func deleteOptions(s step, preconditions object) object {
	options := object{"apiVersion": "v1", "kind": "DeleteOptions", "preconditions": preconditions}
	if s.policy != "" {
		options["propagationPolicy"] = s.policy
	}
	if s.dryRun {
		options["dryRun"] = []string{"All"}
	}
	return options
}

func (p *player) selection(s step) url.Values {
	query := url.Values{"fieldSelector": {s.fields}}
	selector := s.labels
	if selector != "" {
		selector += ","
	}
	// Without a selector a paged list also says how many items remain.
	if s.labels != "" || s.target.clusterScoped() {
		query.Set("labelSelector", selector+ownLabel)
	}
	if s.verb == watch {
		p.addWatchOptions(s, query)
	} else if s.limit > 0 && !s.target.clusterScoped() {
		query.Set("limit", strconv.Itoa(s.limit))
	}
	return query
}

func (p *player) addWatchOptions(s step, query url.Values) {
	query.Set("watch", "true")
	query.Del("fieldSelector") // it could hide the marker that ends the watch
	switch {
	case s.version != absent && len(p.seen[s.name]) > 0:
		query.Set("resourceVersion", text(p.seen[s.name][0], "metadata", "resourceVersion"))
	case s.force:
		query.Set("sendInitialEvents", "true")
		query.Set("resourceVersionMatch", "NotOlderThan")
		query.Set("allowWatchBookmarks", "true")
	}
}

func withFormat(c call, s step) call {
	many := s.verb == list || s.verb == nextPage || s.verb == removeCollection
	switch {
	case s.format == "protobuf" && !s.target.custom && s.verb != watch:
		c.accept = runtime.ContentTypeProtobuf
		if c.method != http.MethodPatch {
			c.contentType = runtime.ContentTypeProtobuf
		}
	case s.format == "metadata" && many:
		c.accept = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
	case s.format == "metadata" && (s.verb == get || s.verb == watch):
		c.accept = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
	case s.format == "table" && s.target.collection == widgets("v1").collection && s.verb == list:
		c.accept = "application/json;as=Table;g=meta.k8s.io;v=v1"
	}
	return c
}

// watch reads events until it sees a marker object, which it writes after the watch has begun.
func (p *player) watch(s step, c call) reply {
	ctx, cancel := context.WithTimeout(p.t.Context(), time.Minute)
	defer cancel()
	response := p.open(ctx, c)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return p.read(response)
	}
	decoder := json.NewDecoder(response.Body)
	var events []any
	readUntil := func(last func(event object) bool) {
		for {
			var event object
			check(p.t, decoder.Decode(&event))
			events = append(events, event)
			if last(event) || event["type"] == "ERROR" {
				return
			}
		}
	}
	if response.Request.URL.Query().Has("sendInitialEvents") {
		readUntil(func(event object) bool { return event["type"] == "BOOKMARK" })
	}
	// Its name sorts last, so it also ends the watch if it comes as an initial event.
	name := fmt.Sprintf("z%04d", len(p.masker))
	marker := p.send(http.MethodPost, s.target.collection,
		merged(s.target.base, object{"metadata": object{"name": name, "labels": object{ownLabel: "yes", "tier": "a"}}}))
	if marker.Code != http.StatusCreated {
		return marker
	}
	readUntil(func(event object) bool { return text(event, "object", "metadata", "name") == name })
	p.send(http.MethodDelete, s.target.collection+"/"+name, nil)
	return reply{Code: response.StatusCode, Body: object{"events": events}}
}
