// Pong between two computer players, first to three. Each return is faster, and at no speed does
// the ball pass through a paddle.

using Collide;

const ulong Ball = 0, LeftPaddle = 1, RightPaddle = 2, LeftGoal = 3, RightGoal = 4, Rails = 5;
const float PaddleSpeed = 3;

using var client = Client.Start();
var world = client.Open("pong");
var pos = new Vec[] { (0, 0), (-150, 0), (150, 0) }; // by id
var score = new int[2];
var returns = 0;
double speed = 0;
Body? nextBall = Serve(toward: 1);

world.Spawn(new(Rails) { Kind = Kind.Wall, Boxes = [new((0, -105), (400, 10)), new((0, 105), (400, 10))] });
world.Spawn(new(Ball) { Pos = pos[Ball], Kind = Kind.Projectile, Radius = 3, Response = Response.Bounce });
foreach (var paddle in new[] { LeftPaddle, RightPaddle })
{
    // Response.Stop makes the rails block it.
    world.Spawn(new(paddle) { Kind = Kind.Platform, Pos = pos[paddle], Size = (6, 40), Response = Response.Stop });
    world.On(paddle, begin: Return);
}
foreach (var (goal, x, scorer) in new[] { (LeftGoal, -180, 1), (RightGoal, 180, 0) })
{
    world.Spawn(new(goal) { Kind = Kind.Sensor, Pos = (x, 0), Size = (10, 200) });
    world.On(goal, begin: touch => Score(scorer));
}

while (score.Max() < 3)
{
    if (nextBall is not null)
        world.Set(nextBall);
    nextBall = null;
    foreach (var paddle in new[] { LeftPaddle, RightPaddle })
        world.Move(paddle, 0, Math.Clamp((float)(pos[Ball].Y - pos[paddle].Y), -PaddleSpeed, PaddleSpeed));

    var tick = world.Step();
    foreach (var moved in tick.Moved)
        pos[moved.Id] = tick.ToUnits(moved.Pos);
}
Console.WriteLine($"{(score[0] > score[1] ? "left" : "right")} wins after {world.LastTick} ticks");

Body Serve(int toward)
{
    (speed, returns) = (200, 0);
    return new(Ball) { Pos = (0, 0), Velocity = (toward * speed, 50 + 20 * score.Sum()) };
}

// The daemon has already bounced the ball. This only adds pace, and an angle from where it struck.
void Return(Touch touch)
{
    if (touch.Other != Ball || Math.Abs(touch.Normal.X) < 0.5)
        return;
    (speed, returns) = (speed * 1.2, returns + 1);
    var slope = 0.4 + (touch.Contact.Point.Y - pos[touch.Body].Y) / 40;
    nextBall ??= new(Ball) { Velocity = (-Math.Sign(touch.Normal.X) * speed, slope * speed) };
}

void Score(int player)
{
    score[player]++;
    Console.WriteLine($"{score[0]}-{score[1]} after {returns} returns");
    nextBall = Serve(toward: player == 0 ? 1 : -1);
}
