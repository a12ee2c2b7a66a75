"""Train PPO with Stable-Baselines3 on raw percepts and on beliefs, and score both beside the optimum.

pip install ".[rl]"
python examples/ppo.py --steps 4000000
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from belief.base import AGENT, GOLD, SAFE, WUMPUS
from belief.gym import VectorBeliefObservation
from experiments import compare, expected_score, run_trials
from planners import PolicyAgent
from wumpus import Rules
from wumpus.support.runtime import import_extra

sb3 = import_extra("stable_baselines3", "rl")
torch = import_extra("torch", "rl")

N_GAMES = 256
POINTS_PER_REWARD = 1000  # PPO's defaults suit rewards of about 1


def from_the_agents_view(beliefs: dict[str, Any]) -> Any:
    """A batch of belief observations, centred on the agent and turned so that it faces north, as flat rows.

    A small network learns little from the maps as they come, since it would have to learn each pose apart.
    """
    marginals = beliefs["marginals"]
    n, _, side, _ = marginals.shape
    y, x = np.divmod(marginals[:, AGENT].reshape(n, -1).argmax(axis=1), side)
    # Gold is scaled so that an unvisited square stands out.
    maps = np.stack([marginals[:, SAFE], marginals[:, WUMPUS], np.sqrt(marginals[:, GOLD])], axis=1)
    padded = np.pad(maps, [(0, 0), (0, 0), (side - 1, side - 1), (side - 1, side - 1)])
    views = sliding_window_view(padded, (2 * side - 1, 2 * side - 1), axis=(2, 3))[np.arange(n), :, y, x]
    for heading in range(1, 4):
        facing = beliefs["heading"].argmax(axis=1) == heading
        views[facing] = np.rot90(views[facing], -heading, axes=(2, 3))
    return np.column_stack([views.reshape(n, -1), beliefs["status"]])


FEATURES: dict[str, Any] = {"percept": partial(np.asarray, dtype=np.float32), "belief": from_the_agents_view}


class Games(sb3.common.vec_env.VecEnv):  # type: ignore[name-defined]
    """Stable-Baselines3 has a vector interface of its own. This puts the native environment behind it."""

    def __init__(self, rules: Rules, observation: str) -> None:
        envs = gymnasium.make_vec("wumpus.gym:Wumpus-v0", N_GAMES, rules=rules, autoreset_mode="SameStep")
        self.envs = VectorBeliefObservation(envs) if observation == "belief" else envs
        self.features = FEATURES[observation]
        space = gymnasium.spaces.Box(0, 1, self.features(self.envs.reset()[0]).shape[1:])
        super().__init__(N_GAMES, space, self.envs.single_action_space)

    def reset(self) -> Any:
        return self.features(self.envs.reset(seed=self._seeds[0])[0])

    def step_async(self, actions: Any) -> None:
        self.actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, _ = self.envs.step(self.actions)
        # The step limit is a rule of the game, so no value is bootstrapped past it.
        return (
            self.features(observations),
            rewards / POINTS_PER_REWARD,
            terminated | truncated,
            [{} for _ in rewards],
        )

    def get_attr(self, name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.envs, name)] * N_GAMES

    def close(self) -> None:
        self.envs.close()

    set_attr = env_method = env_is_wrapped = None  # PPO uses none of them


def train(rules: Rules, observation: str, steps: int, seed: int) -> Any:
    """Return a PPO model trained for this many steps on "percept" or "belief" observations."""
    return sb3.PPO(
        "MlpPolicy",
        Games(rules, observation),
        learning_rate=lambda share_left: 5e-4 * share_left,
        n_steps=32,
        batch_size=1024,
        n_epochs=3,
        ent_coef=0.03,  # with less, it can settle on never moving
        gae_lambda=0.8,
        target_kl=0.03,
        policy_kwargs={"net_arch": [128, 128], "activation_fn": torch.nn.ReLU},
        seed=seed,
    ).learn(steps)


def sampled_action(model: Any, observation: Any, rng: np.random.Generator) -> int:
    """With no memory, a policy needs chance to get out of loops. So actions are drawn, as in training."""
    # The features and the network take batches, so this observation becomes a batch of one.
    if isinstance(observation, dict):
        features = FEATURES["belief"]({name: array[None] for name, array in observation.items()})
    else:
        features = FEATURES["percept"](observation[None])
    with torch.no_grad():
        hidden = model.policy.mlp_extractor.forward_actor(torch.from_numpy(features))
        chances = model.policy.action_net(hidden).softmax(1)
    return int(np.searchsorted(chances[0].numpy().cumsum()[:-1], rng.random()))


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=4_000_000, help="of training, for each observation")
    parser.add_argument("--trials", type=int, default=10_000, help="on which each policy is scored")
    parser.add_argument("--size", type=int, default=4)
    parser.add_argument("--seed", type=int, default=1, help="of the training; the trials have the next")
    args = parser.parse_args(argv)
    torch.set_num_threads(1)  # the networks are too small to gain from more
    torch.distributions.Distribution.set_default_validate_args(False)

    rules = Rules(size=args.size)
    optimal = run_trials("uba", rules, args.trials, args.seed + 1)
    print(f"the optimum: {expected_score('uba', rules).mean:.3f}")
    for observation in "percept", "belief":
        policy = partial(sampled_action, train(rules, observation, args.steps, args.seed))
        agent = partial(PolicyAgent, policy=policy, observation=observation)
        table = run_trials(agent, rules, args.trials, args.seed + 1)
        (gap,) = compare(optimal, table).itertuples()
        print(
            f"PPO on {observation}s: {table['score'].mean():.1f} (se {table['score'].sem():.1f}), "
            f"{gap.difference:.1f} (se {gap.se:.1f}) below the optimal policy on the same worlds",
            flush=True,
        )


if __name__ == "__main__":
    main()
