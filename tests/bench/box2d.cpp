/* Box2D at 32 units a metre, with fixed rotation, no friction and no continuous collision. */
#include <box2d/box2d.h>

#include <memory>
#include <vector>

extern "C" {
#include "tests/bench/engines.h"
}

namespace
{

constexpr float metre = 32;
constexpr float metres_a_second = SCENE_TICK_RATE / metre; /* for each unit a tick */

struct Peer final : b2ContactListener, b2RayCastCallback {
    scene *game;
    b2World world{b2Vec2(0, 0)};
    b2World grown_walls{b2Vec2(0, 0)};
    std::vector<b2Body *> bodies;
    float hit_share;
    b2Vec2 hit_normal;

    void read(b2Contact *contact)
    {
        game->event_sum += contact->GetFixtureA()->GetUserData().pointer ^
                           contact->GetFixtureB()->GetUserData().pointer;
    }

    void BeginContact(b2Contact *contact) override
    {
        read(contact);
        game->begins++;
    }

    void EndContact(b2Contact *contact) override
    {
        read(contact);
        game->ends++;
    }

    float ReportFixture(b2Fixture *, const b2Vec2 &, const b2Vec2 &normal, float share) override
    {
        hit_normal = normal;
        return hit_share = share;
    }
};

b2Body *add_body(b2World &world, const b2BodyDef &like, const scene_body &from, bool sensor)
{
    b2BodyDef def = like;
    def.position.Set(from.x / metre, from.y / metre);
    b2CircleShape circle;
    circle.m_radius = from.width / 2 / metre;
    b2PolygonShape box;
    box.SetAsBox(from.width / 2 / metre, from.height / 2 / metre);

    b2FixtureDef fixture;
    fixture.shape = from.circle ? static_cast<b2Shape *>(&circle) : &box;
    fixture.friction = 0;
    /* Every body has a mass of 1, as in the core. */
    fixture.density = metre * metre / (from.width * from.height * (from.circle ? b2_pi / 4 : 1));
    fixture.isSensor = sensor;
    fixture.userData.pointer = from.id;
    b2Body *body = world.CreateBody(&def);
    body->CreateFixture(&fixture);
    return body;
}

b2Body *add_mover(Peer &peer, uint32_t slot)
{
    const scene *s = peer.game;
    b2BodyDef def;
    def.type = b2_dynamicBody;
    def.fixedRotation = true;
    def.awake = slot < s->moving;
    /* One that is jostled comes to rest, and sleeps again. */
    def.linearDamping = def.awake ? 0 : 1000;
    return add_body(peer.world, def, s->bodies[slot], s->workload.type == SCENE_OVERLAP);
}

void *create(scene *s, const void *, collide_error *)
{
    auto peer = std::make_unique<Peer>();
    peer->game = s;
    peer->world.SetContactListener(peer.get());
    peer->world.SetAllowSleeping(s->moving < s->workload.bodies);
    peer->world.SetContinuousPhysics(false);
    peer->world.SetAutoClearForces(false);
    for (uint32_t i = 0; i < s->wall_count; i++) {
        scene_body wall = s->walls[i];
        add_body(peer->world, b2BodyDef(), wall, false);
        wall.width += SCENE_BULLET_WIDTH;
        wall.height += SCENE_BULLET_WIDTH;
        if (s->bullet_count)
            add_body(peer->grown_walls, b2BodyDef(), wall, false);
    }
    for (uint32_t i = 0; i < s->workload.bodies; i++)
        peer->bodies.push_back(add_mover(*peer, i));
    return peer.release();
}

float cast(void *self, const float from[2], const float to[2], float normal[2])
{
    Peer *peer = static_cast<Peer *>(self);
    b2Vec2 start(from[0] / metre, from[1] / metre), end(to[0] / metre, to[1] / metre);
    peer->hit_share = 2;
    peer->hit_normal.SetZero();
    if ((end - start).LengthSquared() > 0)
        peer->grown_walls.RayCast(peer, start, end);
    normal[0] = peer->hit_normal.x;
    normal[1] = peer->hit_normal.y;
    return peer->hit_share;
}

collide_status tick(void *self, scene *s, collide_error *)
{
    Peer &peer = *static_cast<Peer *>(self);
    for (uint32_t i = 0; i < s->turnover_count; i++) {
        uint32_t slot = s->turnover[i].slot;
        peer.world.DestroyBody(peer.bodies[slot]);
        peer.bodies[slot] = add_mover(peer, slot);
    }
    for (uint32_t i = 0; i < s->moving; i++)
        peer.bodies[i]->SetLinearVelocity(metres_a_second *
                                          b2Vec2(s->intents[i].dx, s->intents[i].dy));
    peer.world.Step(1.0f / SCENE_TICK_RATE, PEER_ITERATIONS, PEER_ITERATIONS / 2);
    for (uint32_t i = 0; i < s->workload.bodies; i++) {
        const b2Body *body = peer.bodies[i];
        if (body->IsAwake())
            scene_see(s, s->bodies[i].id, body->GetPosition().x * metre,
                      body->GetPosition().y * metre);
    }
    peer_fly_bullets(s, cast, &peer);
    return COLLIDE_OK;
}

void destroy(void *self)
{
    delete static_cast<Peer *>(self);
}

} // namespace

const engine box2d_engine = {"box2d", true, create, tick, nullptr, destroy};
