package apps

import "github.com/tailgate-dev/tailgate/internal/api"

// Card returns the card of one app.
func (s *Shelf) Card(name string) (api.AppCard, error) {
	a, err := s.get(name)
	if err != nil {
		return api.AppCard{}, err
	}
	return s.card(a), nil
}
