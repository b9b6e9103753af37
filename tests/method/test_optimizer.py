import copy

import torch

from spherere.training.optimizer import Optimizer


def test_the_flat_optimizer_steps_as_torchs_adamw_does():
    torch.manual_seed(0)
    ours = torch.nn.Sequential(torch.nn.Linear(3, 5), torch.nn.Tanh(), torch.nn.Linear(5, 2))
    theirs, inputs = copy.deepcopy(ours), torch.randn(8, 3)
    flat = Optimizer([(list(ours[0].parameters()), 0.2), (list(ours[2].parameters()), 0.02)], 0.3)
    groups = [{"params": theirs[0].parameters(), "lr": 0.1}, {"params": theirs[2].parameters(), "lr": 0.01}]
    usual = torch.optim.AdamW(groups, weight_decay=0.3)
    for step in range(5):
        flat.gradients.zero_()
        usual.zero_grad()
        for network in (ours, theirs):
            network(inputs).square().mean().backward()
        flat.step(step, 0.5)
        usual.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
