/* The grid and the boxes against arrays. */
#include <math.h>

#include "space/boxes.h"
#include "space/grid.h"
#include "support.h"

enum { MEMBER_COUNT = 120 };

typedef struct {
    weir_grid_member member;
    weir_location location;
    char key[2];
} mover;

/* On the earth, most are about a pole or the antimeridian. On a plane, many are just a reach apart.
 */
static weir_location any_location(dice *random, weir_metric metric)
{
    const weir_slice frame = one_in(random, 5) ? WEIR_SLICE("upstairs") : (weir_slice){0};
    const double x = roll(random, 41) - 20.0;
    const double y = roll(random, 41) - 20.0;
    if (one_in(random, 10)) return (weir_location){0};
    if (metric != WEIR_GEODESIC) return (weir_location){WEIR_ON_PLANE, {x * 0.3, y * 0.3}, frame};
    const weir_point spots[] = {{x * 9, 90 - fabs(y) / 1e6},
                                {copysign(180, x) - x / 4e5, y / 4e5},
                                {x / 3e5, 52.8 + y / 4e5}};
    return (weir_location){WEIR_ON_EARTH, PICK(random, spots), frame};
}

static weir_distance distance_of(weir_metric metric, const weir_location *a, const weir_location *b)
{
    return weir_locations_are_comparable(a, b) ? weir_distance_between(metric, a->at, b->at)
                                               : WEIR_NO_DISTANCE;
}

static size_t check_move(const weir_grid *grid, const mover *all, const mover *moved,
                         const weir_location *to)
{
    weir_arena arena = {0};
    const weir_encounters found =
        weir_grid_search(grid, &arena, &moved->member, &moved->location, to);
    size_t count = 0;
    for (const mover *other = all; other < all + MEMBER_COUNT; other++) {
        const weir_distance before = distance_of(grid->metric, &moved->location, &other->location);
        const weir_distance after = distance_of(grid->metric, to, &other->location);
        if (other == moved || (before > grid->reach && after > grid->reach)) continue;
        size_t copies = 0;
        WEIR_EACH (met, &found) {
            copies += met->key.data == other->key && met->before == before && met->after == after;
        }
        assert_int_equal(copies, 1);
        count++;
    }
    assert_int_equal(found.count, count);
    weir_arena_free(&arena);
    return count;
}

TEST(the_grid_finds_what_all_pairs_find)
{
    for (unsigned seed = 0; seed < 36; seed++) {
        dice random = dice_for(seed);
        weir_grid grid = {.metric = (weir_metric)(seed % 3),
                          .reach = weir_distance_of(seed / 3 % 4 * 0.6)};
        mover all[MEMBER_COUNT] = {0};
        size_t count = 0;
        for (unsigned step = 0; step < 1000; step++) {
            mover *moved = &all[roll(&random, MEMBER_COUNT)];
            const weir_location to = any_location(&random, grid.metric);
            count += check_move(&grid, all, moved, &to);
            moved->location = to;
            weir_grid_place(&grid, &moved->member, (weir_slice){moved->key, 1}, &to);
        }
        if (count == 0) fail_msg("seed %u met nobody", seed);
        for (size_t i = 0; i < MEMBER_COUNT; i++) {
            weir_grid_place(&grid, &all[i].member, (weir_slice){0}, &(weir_location){0});
        }
        assert_int_equal(grid.cells.count, 0);
        weir_grid_free(&grid);
    }
}

static double any_coordinate(dice *random)
{
    return ldexp(roll(random, 17) - 8.0, (int)roll(random, 12) * 4 - 24);
}

TEST(the_boxes_find_what_a_scan_finds)
{
    for (unsigned seed = 0; seed < 20; seed++) {
        dice random = dice_for(seed);
        weir_boxes boxes = {0};
        weir_box all[MEMBER_COUNT] = {0};
        for (size_t i = 0; i < MEMBER_COUNT; i++) weir_boxes_add(&boxes, all[i], &all[i]);
        for (unsigned step = 0; step < 1000; step++) {
            weir_box *box = &all[roll(&random, MEMBER_COUNT)];
            weir_boxes_remove(&boxes, *box, box);
            box->low.x = any_coordinate(&random);
            box->low.y = any_coordinate(&random);
            box->high.x = box->low.x + fabs(any_coordinate(&random));
            box->high.y = box->low.y + fabs(any_coordinate(&random));
            weir_boxes_add(&boxes, *box, box);
            const weir_point point = {all[roll(&random, MEMBER_COUNT)].high.x,
                                      one_in(&random, 2) ? box->low.y : 0};
            weir_arena arena = {0};
            const weir_box_owners found = weir_boxes_find(&boxes, &arena, point);
            for (const weir_box *each = all; each < all + MEMBER_COUNT; each++) {
                size_t copies = 0;
                WEIR_EACH (owner, &found) copies += *owner == each;
                const bool holds = point.x >= each->low.x && point.x <= each->high.x &&
                                   point.y >= each->low.y && point.y <= each->high.y;
                if (copies != holds) fail_msg("seed %u, step %u", seed, step);
            }
            weir_arena_free(&arena);
        }
        weir_boxes_free(&boxes);
    }
}

RUN_TESTS(CASE(the_grid_finds_what_all_pairs_find), CASE(the_boxes_find_what_a_scan_finds))
