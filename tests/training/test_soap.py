import torch

from lfsr_cli.training.soap import Soap


def test_it_beats_adam_on_an_ill_conditioned_problem():
    def final_loss(optimizer_class):
        torch.manual_seed(0)
        mixing = torch.linalg.qr(torch.randn(16, 16)).Q * torch.logspace(0, -2, 16)
        target, layer = torch.randn(8, 16), torch.nn.Linear(16, 8)
        optimizer = optimizer_class(layer.parameters(), lr=0.05)
        for step in range(300):
            for group in optimizer.param_groups:
                group["lr"] = 0.05 * (1 - step / 300)
            x = torch.randn(64, 16) @ mixing.T
            loss = (layer(x) - x @ target.T).square().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        return loss.item()

    assert final_loss(Soap) < final_loss(torch.optim.Adam) / 3


def test_a_pace_scales_the_step_and_the_decay_of_its_parameter_alone():
    torch.manual_seed(0)
    start, gradient = torch.randn(2, 3, 4)
    usual, slow = (torch.nn.Parameter(start.clone()) for _ in range(2))
    usual.grad = slow.grad = gradient
    Soap([usual, slow], lr=0.1, weight_decay=0.5, paces={slow: 0.25}).step()
    torch.testing.assert_close(usual - start, -0.1 * (gradient.sign() + 0.5 * start))
    torch.testing.assert_close(slow - start, (usual - start) / 4)
