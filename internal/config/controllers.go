package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"churn-exporter/internal/model"
)

// Controller says what a program is called, and whose it is.
type Controller struct {
	// Name and Aliases are field managers or service accounts.
	Name        string `yaml:"name"`
	Aliases     Globs  `yaml:"aliases"`
	DisplayName string `yaml:"displayName"`
	Team        string `yaml:"team"`
}

// Names returns the name and the aliases, with service accounts spelled as labels have them.
func (c *Controller) Names() []string {
	names := append([]string{c.Name}, c.Aliases...)
	for i, name := range names {
		names[i] = cmp.Or(model.AccountOf(name), name)
	}
	return names
}

// Label is the controller label for all of the entry's names: the first that is no account, if there is one.
func (c *Controller) Label() string {
	names := c.Names()
	for _, name := range names {
		if !model.IsAccount(name) {
			return name
		}
	}
	return names[0]
}

func validateControllers(all []Controller) error {
	var problems []error
	entryOf := map[string]int{}
	for i := range all {
		for _, name := range all[i].Names() {
			switch other, isTaken := entryOf[name]; {
			case name == "":
				problems = append(problems, fmt.Errorf("controllers[%d] needs a name, such as keda or sa:keda/keda-operator, and no empty alias", i))
			case strings.Contains(name, "*"):
				problems = append(problems, fmt.Errorf("controllers[%d]: %q is a glob; list each name, as each becomes a series", i, name))
			case name == model.Unknown || name == model.Other:
				problems = append(problems, fmt.Errorf("controllers[%d]: %s is not one program", i, name))
			case model.IsAccount(name) && !strings.Contains(name, "/"):
				problems = append(problems, fmt.Errorf("controllers[%d]: write %q as sa:NAMESPACE/NAME", i, name))
			case isTaken && other != i:
				problems = append(problems, fmt.Errorf("controllers[%d]: %q is in controllers[%d] too; tell programs of one name apart by their accounts alone", i, name, other))
			}
			entryOf[name] = i
		}
	}
	return errors.Join(problems...)
}
