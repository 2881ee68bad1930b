"""Serves tests/clients/libraries/driver.py from Python. MODE is sync, asyncio or bare."""

import asyncio
import dataclasses
import inspect
import json
import sys

MODE = sys.argv[1]
if MODE == "bare":
    sys.modules["numpy"] = None  # as if it were not installed

import collide  # noqa: E402

Client = collide.AsyncClient if MODE == "asyncio" else collide.Client
LISTS = {"hits": "hits", "begin": "begin", "continue": "continue_", "end": "end"}
ID_LISTS = ("despawned", "crushed", "at_edge", "skipped")


async def done(value):
    if hasattr(value, "__anext__"):
        return [item async for item in value]
    if inspect.isgenerator(value):
        return list(value)
    return await value if inspect.isawaitable(value) else value


def fields(entry):
    return {name: value for name, value in dataclasses.asdict(entry).items() if value is not None}


def unpacked(record, precision):
    entry = (
        record._asdict() if MODE == "bare" else {n: record[n].tolist() for n in record.dtype.names}
    )
    flags = entry.pop("flags", 0)
    if flags & 1 or entry.get("cell_value"):
        entry["cell"] = [entry["cell_column"], entry["cell_row"], entry["cell_value"]]
    if not flags & 2:
        entry.pop("velocity", None)
    readers = {
        "pair": "{:016x}".format,
        "depth": lambda steps: steps / precision,
        "point": lambda point: [steps / precision for steps in point],
        "reason": ("apart", "despawned", "filtered").__getitem__,
    }
    return {name: readers.get(name, lambda same: same)(value) for name, value in entry.items()}


def outcome(tick):
    reply = {"tick": tick.tick, "hash": tick.hash}
    reply["results"] = [list(map(fields, found)) for found in tick.results]
    reply |= {name: list(map(int, getattr(tick, name))) for name in ID_LISTS}
    if isinstance(tick, collide.Tick):
        reply["moved"] = [[id, *pos] for id, pos in tick.moved.items()]
        reply["ground"] = list(map(fields, tick.ground.values()))
        return reply | {name: list(map(fields, getattr(tick, LISTS[name]))) for name in LISTS}
    scale = tick.precision
    reply["moved"] = [[int(m.id), int(m.x) / scale, int(m.y) / scale] for m in tick.moved]
    reply["ground"] = [unpacked(record, scale) for record in tick.ground]
    return reply | {
        name: [unpacked(r, scale) for r in getattr(tick, LISTS[name])] for name in LISTS
    }


def events(ticks):
    listed = []
    for tick in ticks:
        listed += [[tick.tick, event.phase, event.a, event.b] for event in tick.events]
        listed += [[tick.tick, "mark", mark["type"], mark.get("data")] for mark in tick.marks]
        listed += [[tick.tick, "ground", on.id, on.other] for on in tick.ground.values()]
    return listed


class Driver:
    client = world = subscription = follower = None
    touches = []

    async def connect(self, endpoint, timeout=60, keys=None, publish=None):
        keys = keys and collide.Keys(keys["server"], keys["secret"])
        self.client = Client.connect(endpoint, timeout=timeout, keys=keys, publish=publish)
        await done(self.client.call("hello"))

    async def start(self, data=None, program=None):
        self.client = Client.start(data, program=program, timeout=60)
        await done(self.client.call("hello"))
        return self.client.endpoint

    async def close(self):
        if self.client:
            await done(self.client.close())

    async def open(self, world, **settings):
        self.world = await done(self.client.open(world, **settings))
        return self.world.tick

    async def open_local(self, **settings):
        self.world = self.local = collide.LocalWorld(**settings)

    async def copy_locally(self, **options):
        """A new local world takes on a snapshot of the world."""
        self.local = collide.LocalWorld()
        self.local.restore((await done(self.world.snapshot(**options))).data)

    async def first_tick(self):
        return self.local.first_tick

    async def step_both(self, packed=False, **commands):
        """The local world guesses wrong, goes back, and applies the world's tick."""
        step = self.world.step_packed if packed else self.world.step
        tick = await done(step(**commands, want=["exact"]))
        self.local.step()
        self.local.rewind(tick.tick - 1)
        self.local.apply(tick)
        return list(self.local.state().bodies.values())

    async def join(self, world):
        self.world = await done(self.client.join(world))
        return self.world.tick

    async def step(self, packed=False, **commands):
        if packed and "move" in commands:
            commands["move"] = collide.pack_intents(commands["move"])
        step = self.world.step_packed if packed else self.world.step
        return outcome(await done(step(**commands)))

    async def submit(self, **commands):
        return await done(self.world.submit(**commands))

    async def query(self, queries):
        return [list(map(fields, found)) for found in await done(self.world.query(*queries))]

    async def state(self, **options):
        state = await done(self.world.state(**options))
        bodies = list(state.bodies.values())
        return {"tick": state.tick, "bodies": bodies, "contacts": list(map(fields, state.contacts))}

    async def events(self, first=None, last=None, **only):
        want = ["begin", "end", "marks"]
        return events(await done(self.world.ticks(first, last, want=want, **only)))

    async def contacts(self, **options):
        return [[c.a, c.b, c.begin, c.end] for c in await done(self.world.contacts(**options))]

    async def track(self, body):
        return await done(self.world.track(body))

    async def call(self, name, fields):
        return await done(self.world.call(name, **fields))

    async def subscribe(self, **options):
        self.subscription = await done(self.world.subscribe(**options))

    async def drain(self, until=None):
        return events(await done(self.subscription.drain(until=until)))

    async def finish_match(self):
        return await done(self.world.finish())

    async def has_ended(self):
        return self.subscription.finished

    async def follow(self, **options):
        if self.follower:
            self.follower.close()
        self.follower = await done(self.client.follow(**options))

    async def next_match_event(self, timeout):
        event = await done(self.follower.next(timeout))
        if not event:
            return None
        listed = events([event.outcome] if event.outcome else [])
        return [event.type, event.world, event.uid, event.labels, event.tick, listed]

    async def token(self):
        return self.follower.token

    async def marked_bodies(self):
        ticks = await done(self.world.ticks(want=["marks"]))
        return [mark.get("bodies") for tick in ticks for mark in tick.marks]

    async def on(self, body):
        def note(touch):
            seen = [touch.tick, touch.contact.phase, touch.body, touch.other, touch.other_layer]
            self.touches.append([*seen, touch.normal])

        (self.subscription or self.world).on(body, begin=note, continue_=note, end=note)

    async def uids(self):
        return [self.world.uid, self.subscription and self.subscription.uid]

    async def touched(self):
        return self.touches


async def main():
    driver = Driver()
    for line in sys.stdin:
        request = json.loads(line)
        try:
            reply = {"value": await getattr(driver, request.pop("op"))(**request)}
        except collide.CollideError as error:
            reply = {
                "error": str(error),
                "code": error.code,
                "path": error.path,
                "tick": error.tick,
            }
        print(json.dumps(reply, default=list), flush=True)


asyncio.run(main())
