package admission

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
	"time"

	"churn-exporter/internal/lib/rawjson"
	"churn-exporter/internal/model"
)

// No name that Kubernetes accepts is near this long.
const maxIdentity = 1024

// EKS runs its own controllers as users such as eks:node-manager. A further part could name a node or a session.
var eksComponent = regexp.MustCompile(`^eks:[a-z][a-z0-9-]{0,62}$`)

// review is an update that the API server asked about.
type review struct {
	target model.Object
	// version is the resourceVersion of oldObject.
	version string
	// scale is set when the objects are Scales, which carry their parent's uid and resourceVersion.
	scale bool
	by    model.Requester
	at    time.Time
	// unchanged is set when object equals oldObject. Otherwise, wanted is a digest of object.
	unchanged bool
	wanted    proposal
}

func (r *review) key() versionKey { return versionKey{r.target.UID, r.version} }

// readReview returns nil for a review that is of no interest. It keeps nothing of the request's memory, and its errors quote nothing from it.
func readReview(request rawjson.Value) (*review, error) {
	operation := request.Get("operation").Text()
	if operation == "" {
		return nil, errors.New("it has no request.operation")
	}
	if operation != "UPDATE" || request.Get("dryRun").Raw() == "true" || isAboutSecret(request) {
		return nil, nil
	}
	resource := request.Get("resource")
	object := request.Get("object")
	oldObject := request.Get("oldObject")
	meta := oldObject.Get("metadata")
	r := &review{
		target: model.Object{
			Group: resource.Get("group").Text(), Resource: resource.Get("resource").Text(),
			Namespace: meta.Get("namespace").Text(), Name: meta.Get("name").Text(), UID: meta.Get("uid").Text(),
		},
		version: meta.Get("resourceVersion").Text(), scale: request.Get("subResource").Text() == "scale",
		unchanged: object.Raw() == oldObject.Raw(),
	}
	t := &r.target
	isIdentified := t.Resource != "" && t.Name != "" && t.UID != "" && r.version != ""
	if !isIdentified || object.Kind() != rawjson.Object {
		return nil, errors.New("it lacks the resource, the object, or the old object's name, uid or resourceVersion")
	}
	user := request.Get("userInfo").Get("username").Text()
	manager := request.Get("options").Get("fieldManager").Text()
	for _, kept := range []*string{&t.Group, &t.Resource, &t.Namespace, &t.Name, &t.UID, &r.version, &user, &manager} {
		if len(*kept) > maxIdentity {
			return nil, errors.New("a name in it is too long")
		}
		*kept = strings.Clone(strings.ToValidUTF8(*kept, "\uFFFD"))
	}
	r.by = requester(user, manager)
	switch {
	case r.unchanged:
	case r.scale:
		r.wanted.replicas = rawjson.Find(object.Raw(), "spec", "replicas").Int()
	default:
		r.wanted = digest(object.Raw())
	}
	r.wanted.by = r.by
	return r, nil
}

func isAboutSecret(request rawjson.Value) bool {
	resource := request.Get("resource")
	return model.IsSecret(resource.Get("group").Text(), resource.Get("resource").Text())
}

// requester names a writer in a way that is fit for a label: never by a person's or a node's name.
// Where the request has no field manager, the pipeline replaces this name if it can find that.
func requester(user, fieldManager string) model.Requester {
	by := model.Requester{Controller: fieldManager, User: user}
	if fieldManager != "" {
		return by
	}
	by.NamedByUser = true
	component, isSystem := strings.CutPrefix(user, "system:")
	class, _, _ := strings.Cut(component, ":")
	switch {
	case eksComponent.MatchString(user):
		by.Controller = user
	case !isSystem || class == "":
		by.Controller = model.Person
	case class == "serviceaccount":
		by.Controller = cmp.Or(model.AccountOf(user), model.Person)
	case class == "node":
		by.Controller = "kubelet"
	default:
		by.Controller = class
	}
	return by
}
