"""Stable-Baselines3's PPO with its default settings, in an environment of Gymnasium's."""

import argparse

from stable_baselines3 import PPO

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("environment", nargs="?", default="CartPole-v1")
model = PPO("MlpPolicy", parser.parse_args().environment, seed=0).learn(20_000)
print(f"The weights add up to {model.policy.parameters_to_vector().sum()}.")
