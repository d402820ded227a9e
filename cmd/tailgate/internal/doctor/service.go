package doctor

import "github.com/tailgate-dev/tailgate/cmd/tailgate/internal/service"

func (p Patient) checkService() []Check {
	svc, err := service.Find(p.Home)
	switch running := p.Status.Service; {
	case running != nil && running.Problem != "":
		return []Check{Warn.of("service", "%s", running.Problem)}
	case running != nil && p.Status.HostID == "":
		return []Check{OK.of("service", "running")}
	case running != nil:
		return []Check{OK.of("service", "running, with the login shell's environment; the agents below were started inside it")}
	case err != nil || !svc.Installed:
		return nil
	case p.StatusErr != nil:
		return []Check{Fail.of("service", "it is installed, but not running; `%s` says why, and `tailgate service install` starts it", svc.Logs())}
	}
	return []Check{Warn.of("service", "it is installed, but Tailgate runs outside it; `tailgate service install` takes over")}
}
