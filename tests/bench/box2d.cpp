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
    std::vector<b2Body *> bodies, weapons;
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

    float ReportFixture(b2Fixture *fixture, const b2Vec2 &, const b2Vec2 &normal,
                        float share) override
    {
        if (fixture->IsSensor())
            return -1;
        hit_normal = normal;
        return hit_share = share;
    }
};

b2Vec2 metres(collide_xy v)
{
    return {static_cast<float>(v.x) / metre, static_cast<float>(v.y) / metre};
}

/* Box2D has no capsule, so that is a box between two circles. */
b2Body *add_body(b2World &world, b2BodyDef def, const collide_body_def &from)
{
    def.position = metres(from.pos);
    b2Body *body = world.CreateBody(&def);
    b2FixtureDef fixture;
    fixture.friction = 0;
    fixture.isSensor = from.kind == COLLIDE_SENSOR;
    fixture.userData.pointer = from.id;

    b2CircleShape circle;
    circle.m_radius = static_cast<float>(from.radius) / metre;
    b2Vec2 half = 0.5F * metres(from.size);
    half.y -= half.y > 0 ? circle.m_radius : 0;
    fixture.shape = &circle;
    for (int end = 0; from.radius > 0 && end < (half.y > 0 ? 2 : 1); end++) {
        circle.m_p.Set(0, end ? half.y : -half.y);
        body->CreateFixture(&fixture);
    }

    b2PolygonShape polygon;
    b2Vec2 corners[b2_maxPolygonVertices];
    for (uint32_t i = 0; i < from.count && from.polygon; i++)
        corners[i] = metres(from.polygon[i]);
    if (from.polygon)
        polygon.Set(corners, static_cast<int32>(from.count));
    else if (half.y > 0)
        polygon.SetAsBox(half.x, half.y, metres(from.offset), 0);
    fixture.shape = &polygon;
    if (polygon.m_count > 0)
        body->CreateFixture(&fixture);

    const b2MassData mass = {from.solid ? float{PEER_SOLID_MASS} : 1, b2Vec2(0, 0), 0};
    body->SetMassData(&mass);
    return body;
}

b2BodyDef moving(b2BodyType type)
{
    b2BodyDef def;
    def.type = type;
    def.fixedRotation = true;
    return def;
}

b2Body *add_mover(Peer &peer, uint32_t slot)
{
    const scene *s = peer.game;
    const collide_body_def from = scene_describe(&s->bodies[slot], scene_mover_kind(s));
    b2BodyDef def = moving(from.kind == COLLIDE_PLATFORM ? b2_kinematicBody : b2_dynamicBody);
    def.awake = slot < s->moving;
    /* One that is jostled comes to rest, and sleeps again. */
    def.linearDamping = def.awake ? 0 : 1000;
    return add_body(peer.world, def, from);
}

void add_scenery(void *world, const collide_body_def *body)
{
    add_body(*static_cast<b2World *>(world), b2BodyDef(), *body);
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
        add_body(peer->world, b2BodyDef(), scene_describe(&wall, COLLIDE_WALL));
        wall.width += SCENE_BULLET_WIDTH;
        wall.height += SCENE_BULLET_WIDTH;
        if (s->bullet_count)
            add_body(peer->grown_walls, b2BodyDef(), scene_describe(&wall, COLLIDE_WALL));
    }
    for (uint32_t i = 0; i < s->workload.bodies; i++)
        peer->bodies.push_back(add_mover(*peer, i));
    for (uint32_t i = 0; i < s->turned_count; i++)
        peer->weapons.push_back(add_body(peer->world, moving(b2_kinematicBody), s->props[i]));
    peer_list_scenery(s, add_scenery, &peer->world);
    return peer.release();
}

float cast(void *self, const float from[2], const float to[2], float normal[2])
{
    Peer *peer = static_cast<Peer *>(self);
    b2Vec2 start(from[0] / metre, from[1] / metre), end(to[0] / metre, to[1] / metre);
    peer->hit_share = 2;
    peer->hit_normal.SetZero();
    if ((end - start).LengthSquared() > 0)
        (peer->game->bullet_count ? peer->grown_walls : peer->world).RayCast(peer, start, end);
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
    for (uint32_t i = 0; i < s->moving; i++) {
        b2Body *body = peer.bodies[i];
        const float speed_y = peer_speed_y(s, i, body->GetLinearVelocity().y / metres_a_second);
        body->SetLinearVelocity(metres_a_second * b2Vec2(s->intents[i].dx, speed_y));
    }
    for (uint32_t i = 0; i < s->turned_count; i++)
        peer.weapons[i]->SetTransform(peer.bodies[i]->GetPosition(),
                                      static_cast<float>(s->props[i].angle) * b2_pi / 180);
    peer.world.Step(1.0f / SCENE_TICK_RATE, PEER_ITERATIONS, PEER_ITERATIONS / 2);
    for (uint32_t i = 0; i < s->workload.bodies; i++) {
        const b2Body *body = peer.bodies[i];
        if (body->IsAwake())
            scene_see(s, s->bodies[i].id, body->GetPosition().x * metre,
                      body->GetPosition().y * metre);
    }
    peer_fly_bullets(s, cast, &peer);
    peer_shoot(s, cast, &peer);
    return COLLIDE_OK;
}

void destroy(void *self)
{
    delete static_cast<Peer *>(self);
}

} // namespace

const engine box2d_engine = {"box2d", true, create, tick, nullptr, destroy};
