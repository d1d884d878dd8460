import timm
import torch

from wildsift.models.embedder_network import ClassTokens


def test_the_shortened_last_block_gives_the_networks_own_class_tokens():
    torch.manual_seed(0)
    options = {"img_size": 28, "num_classes": 0, "depth": 2, "init_values": 1.0}
    network = timm.create_model("vit_small_patch14_dinov2", **options).eval()
    pixels = torch.randint(0, 256, (3, 2, 28, 28, 3), dtype=torch.uint8)
    mean, std = (torch.tensor(network.pretrained_cfg[name]) for name in ("mean", "std"))
    expected = network(((pixels.flatten(0, 1) / 255 - mean) / std).permute(0, 3, 1, 2))
    torch.testing.assert_close(
        ClassTokens(network)(pixels), expected.view(3, 2, -1), atol=1e-4, rtol=0
    )
