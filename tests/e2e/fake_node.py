"""A node of fake cards on which every step of `clvitals accept` can run."""
from fake_opencl import PACE, paced_gpus
from fake_sensors import SensorTest, sound_card

UNCORRECTABLE_ECC = {"TotalEccErrors": [1, 2, 3, 2]}


def card_id(number):
    return f"pci-0000-{number:02x}-00-0"


class NodeTest(SensorTest):
    def add_node(self, count):
        # With little memory and slow launches, a second of burn is little work for the real CPU.
        script = paced_gpus(count, memory=1 << 21, max_alloc=1 << 20)
        pace = {**PACE, "launch": 2e-3, "gemm_compare": 5e-5}
        self.icd = self.add_driver({**script, "pace": pace})
        self.cards = [sound_card(number + 1, BoardPartNumber="692-2G520", VbiosVersion="96.00.74")
                      for number in range(count)]
        self.nvml = self.add_nvml(*self.cards)

    def change_card(self, number, **changes):
        self.cards[number - 1] = {**self.cards[number - 1], **changes}
        self.nvml.set(cards=self.cards)
